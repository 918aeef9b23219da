//go:build cgo

package reach

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/syntax"
)

func app(code string) files { return files{"app.js": code} }

func TestJavaScriptSymbols(t *testing.T) {
	const lib = "const lib = require('lib');"
	run(t, npm("lib lodash lodash.template"), []scenario{
		{"a call", app(lib + "lib.danger(x)"), "lib danger", used},
		{"renamed", app("import {danger as d} from 'lib'; d()"), "lib danger", used},
		{"as a callback", app(lib + "xs.map(lib.danger)"), "lib danger", used},
		{"by call", app(lib + "lib.danger.call(null, x)"), "lib danger", used},
		{"a subpath", app("import t from 'lodash/template.js'; t(x)"), "lodash template", used},
		{"a package for each method", app("require('lodash.template')(x)"), "lodash.template template", used},
		{"the package is the function", app(lib + "lib(x)"), "lib lib", used},
		{"an instance", app(lib + "const p = new lib.Parser(); p.run()"), "lib Parser.run", used},
		{"a member of an own object", app(lib + "const o = {l: lib}; o.l.danger()"), "lib danger", used},
		{"in a component", files{"A.vue": "<script>import l from 'lib'\nl.danger()</script>"}, "lib danger", used},
		{"a re-export", files{"u.ts": "export {danger as d} from 'lib'", "i/index.ts": "export * from '../u.js'", "a.ts": "import {d} from './i'; d()"}, "lib danger", used},
		{"a default re-export", files{"u.js": "module.exports = require('lodash/template')", "a.js": "require('./u')(x)"}, "lodash template", used},
		{"a re-export by a path alias", files{
			"tsconfig.json": `{"compilerOptions": {/* c */ "paths": {"~u/*": ["src/x/*"],}}}`, "src/x/u.ts": "import l from 'lib'; export default l", "a.ts": "import u from '~u/u'; u.danger()",
		}, "lib danger", used},
		{"a file with a fault elsewhere", app(lib + "lib.danger()\nlet = = ;"), "lib danger", used},

		{"another function", app(lib + "send(lib.safe(x)) // lib.danger()"), "lib !danger", unused},
		{"an own function of that name", app(lib + "function danger() {} danger(); lib.safe()"), "lib !danger", unused},
		{"another subpath", app("xs.map(require('lodash/trim'))"), "lodash !template", unused},
		{"beside an export that is made from itself", app(lib + "lib.safe(); exports.a = exports.a.next; f(exports.a.danger2)").with(files{"b.js": "require('./app').a.b()"}), "lib !danger", unused},
		{"used only by a test", files{"app.js": lib + "lib.safe()", "app.test.js": lib + "lib.danger()"}, "lib !danger", unused},

		{"prose needs the source", app(lib + "lib.safe()"), "lib danger", NeedsSource},
		{"no symbols", app(lib + "lib.safe()"), "lib", NoSymbols},
		{"a doubtful symbol proves nothing", app(lib + "lib.danger()"), "lib ?danger", NoSymbols},
		{"a doubtful symbol keeps it open", app(lib + "lib.other()"), "lib !danger ?other", possible},
		{"shadowed", app(lib + "function f(lib) { lib.danger() }"), "lib !danger", possible},
		{"imported and not called", app("import {danger} from 'lib'"), "lib !danger", possible},
		{"on a callback's argument", app(lib + "lib.get((res) => res.danger())"), "lib !danger", possible},
		{"on a result", app(lib + "lib.safe().danger()"), "lib !danger", possible},
		{"of another class", app(lib + "new lib.Other().run()"), "lib !Parser.run", possible},
		{"the default export has no name", app(lib + "lib(x)"), "lib !danger", NeedsSource},
		{"named in a string", app(lib + "lib.invoke('danger')"), "lib !danger", possible},
		{"computed", app(lib + "lib[name](x)"), "lib !danger", ComputedAccess},
		{"computed below the top", app(lib + "lib.util[name](x)"), "lib !danger", ComputedAccess},
		{"computed in a pattern", app("const {[k]: f} = require('lib'); f()"), "lib !danger", ComputedAccess},
		{"computed on a chain", app("require('lodash').chain(x)[k]()"), "lodash !template", ComputedAccess},
		{"passed on", app(lib + "register(lib)"), "lib !danger", Escapes},
		{"a part is passed on", app(lib + "register(lib.util)"), "lib !danger", Escapes},
		{"spread", app(lib + "f({...lib})"), "lib !danger", Escapes},
		{"exported", app("export * from 'lib'"), "lib !danger", Escapes},
		{"made global", app(lib + "globalThis.l = lib"), "lib !danger", Escapes},
		{"a promise of it", app("import('lib').then(handle)"), "lib !danger", Escapes},
		{"a promise of it, with a function", app("import('lib').catch(f).then(function (m) { m[k]() })"), "lib !danger", Escapes},
		{"an instance is passed on", app(lib + "f(lib.make())"), "lib !Parser.run", Escapes},
		{"extended", app(lib + "class A extends lib.Parser {}"), "lib !Parser.run", Escapes},
		{"open to a template", files{"A.vue": "<p>{{ l[k]() }}</p><script setup>import l from 'lib'</script>"}, "lib !danger", Escapes},
		{"in a file with a fault", app(lib + "lib.safe()\nlet = = ;"), "lib !danger", NotParsed},
		{"a dynamic subpath", app(lib + "require('lib/' + x)"), "lib !danger", DynamicImport},
		{"served to a browser", app(lib + "serve('node_modules/lib/dist')"), "lib !danger", MayBeLoaded},
	})
}

func TestWhatJavaScriptShips(t *testing.T) {
	const uses = "require('tool').run()"
	scripts := func(list string) files { return npm("-tool tool>leaf", `"scripts": {`+list+`}`) }
	run(t, npm("-tool tool>leaf").with(app("run()")), []scenario{
		{"nothing imports it", nil, "leaf", devOnly},
		{"tests and configs", files{"test/a.js": uses, "src/a.spec.ts": uses, "vite.config.js": uses, "scripts/build.js": uses, "a.d.ts": uses}, "leaf", devOnly},
		{"only its types", files{"a.ts": "import type {T} from 'tool'"}, "tool", devOnly},
		{"a comment", app("// require('tool')"), "tool", devOnly},
		{"a fault that does not concern it", app("let = = ;"), "tool", devOnly},
		{"a local dynamic import", app("require(`./locale/${x}`)"), "tool", devOnly},
		{"a script for development", scripts(`"test": "tool", "start:dev": "tool"`), "tool", devOnly},
		{"malware", nil, "leaf MALWARE", Malware},

		{"shipped code imports it", app(uses), "tool run", used},
		{"shipped code imports its parent", app(uses), "leaf !x", Indirect},
		{"an import of a test file", files{"app.js": "require('./test/a')", "test/a.js": "require('./b')", "test/b.js": uses}, "tool run", used},
		{"an import of a config", files{"app.js": "import './vite.config'", "vite.config.js": uses}, "tool run", used},
		{"an import of a dotted config", files{"app.js": "import './.eslintrc'", ".eslintrc.js": uses}, "tool run", used},
		{"an import of a spec file", files{"app.js": "import './a.spec'", "a.spec.js": uses}, "tool run", used},
		{"a test file by an alias", files{"app.js": "import '@/tests/a'", "src/tests/a.js": uses}, "tool run", used},
		{"a test file by a path alias", files{"app.js": "import 'h'", "jsconfig.json": `{"compilerOptions": {"paths": {"h": ["tests/a"]}}}`, "tests/a.js": uses}, "tool run", used},
		{"a test folder by a prefix", files{"app.js": "require('./tests/' + x)", "tests/a.js": uses}, "tool run", used},
		{"a forked test file", files{"app.js": "fork('test/a.js')", "test/a.js": uses}, "tool run", used},
		{"a test file by a joined path", files{"app.js": "fork(join(root, 'test', 'a.js'))", "test/a.js": uses}, "tool run", used},
		{"main is a test file", npm("-tool", `"main": "test/a"`).with(files{"test/a.js": uses}), "tool run", used},
		{"start runs a build script", scripts(`"start": "npm run go", "go": "node scripts/build"`).with(files{"scripts/build.js": uses}), "tool run", used},
		{"an image runs a test file", files{"Dockerfile": "FROM node\nCMD [\"node\", \\\n \"test/a.js\"]", "test/a.js": uses}, "tool run", used},
		{"a route named test", files{"pages/api/test/index.js": uses}, "tool run", used},
		{"an app's own config", files{"db.config.js": uses}, "tool run", used},
		{"a folder that only starts with test", files{"testimonials/a.js": uses}, "tool run", used},
		{"a script with no extension", files{"bin/www": "#!/usr/bin/env node\n" + uses}, "tool run", used},
		{"an escaped name", app(`require('t\x6fol').run()`), "tool run", used},
		{"a joined name", app(`require('to' + 'ol').run()`), "tool run", used},
		{"a needless escape", app(`import t from 'too\l'`), "tool", DynamicImport},
		{"by its path", app(`require('./node_modules/tool').run()`), "tool run", used},
		{"by a manifest's import map", npm("-tool", `"imports": {"#t": {"node": "tool"}}`).with(app("import t from '#t'; t.run()")), "tool run", used},
		{"in UTF-16", app("\xff\xfe" + strings.Join(strings.Split(uses, ""), "\x00") + "\x00"), "tool run", used},
		{"a dynamic import", app("require(process.env.X)"), "leaf", DynamicImport},
		{"a wrapped require", app("const load = require; export default load"), "tool", DynamicImport},
		{"eval", app("eval(code)"), "tool", DynamicImport},
		{"a kind of file with no parser", files{"a.coffee": "t = require 'tool'"}, "leaf", NotParsed},
		{"a file too large to parse", app(strings.Repeat(" ", syntax.LargestFile) + uses), "tool", NotParsed},
		{"a dynamic import in a file with no parser", files{"a.mdx": "{require(x)}"}, "tool", NotParsed},
		{"a string names it", app("logger({target: 'tool'})"), "leaf", MayBeLoaded},
		{"start runs it", scripts(`"start": "node -r tool/register app.js"`), "leaf", MayBeLoaded},
		{"a Procfile runs it", files{"Procfile": "web: tool serve"}, "tool", MayBeLoaded},
		{"a page loads it", files{"views/a.pug": "script(src='/node_modules/leaf/a.js')"}, "leaf", MayBeLoaded},
		{"a bundler injects it", files{"webpack.config.js": "new ProvidePlugin({t: 'tool'})"}, "tool", MayBeLoaded},
		{"a task copies it", files{"gulpfile.js": "src('node_modules/leaf/leaf.js')"}, "leaf", MayBeLoaded},
		{"a script copies it", scripts(`"assets": "cp node_modules/tool/dist/a.js public"`), "tool", MayBeLoaded},
		{"a test folder is loaded whole", files{"app.js": "loadAll('./tests')", "tests/a.js": uses}, "tool run", used},
		{"a name that only ends in test", files{"speed-test.js": uses}, "tool run", used},
		{"a compiler imports it", npm("-svelte").with(files{"A.svelte": "<p>hi</p>"}), "svelte", MayBeLoaded},
	})
}

func TestNPMProductionPackages(t *testing.T) {
	const list = "express ejs lib idle express>qs idle>leaf"
	run(t, npm(list).with(app("require('express')(); require('lib').safe()")), []scenario{
		{"nothing imports it", nil, "idle", idle},
		{"nor its parent", nil, "leaf", idle},
		{"an edge counts as an import", nil, "qs !parse", Indirect},
		{"a view engine", nil, "ejs", MayBeLoaded},
		{"a view engine with no framework", app("run()"), "ejs", idle},
		{"a script runs it", npm(list, `"scripts": {"migrate": "idle up"}`), "leaf", MayBeLoaded},
		{"start runs an unknown program", npm(list, `"scripts": {"start": "launch"}`), "idle", MayBeLoaded},
		{"a setting names it", files{"config.yml": "plugins: [idle]"}, "idle", MayBeLoaded},
		{"a plugin", npm("lib lib-extra"), "lib-extra", MayBeLoaded},
		{"no lockfile", files{"sub/package.json": `{"dependencies": {"a": "1.0.0", "b": "1.0.0"}}`, "sub/a.js": "require('a')"}, "b", NoEdges},
		{"source disproves an edge", nodeModule("express", files{"index.js": "module.exports = () => {}"}), "qs", idle},
		{"source confirms an edge", nodeModule("express", files{"index.js": "", "lib/q.js": "require('qs')"}), "qs", NoSymbols},
		{"source imports dynamically", nodeModule("express", files{"index.js": "require(name)"}), "qs", NoSymbols},
		{"source is native", nodeModule("express", files{"index.js": "", "a.node": ""}), "qs", NoSymbols},
		{"source of another version", nodeModule("express", files{"index.js": "", "package.json": `{"name": "express", "version": "2.0.0"}`}), "qs", NoSymbols},
		{"source imports what it does not list", nodeModule("lib", files{"index.js": "require('leaf')"}), "leaf", NoSymbols},
	})
	run(t, npm("lib"), []scenario{{"no source at all", nil, "lib", NoSource}})
}

func TestVersionsAliasesAndWorkspaces(t *testing.T) {
	run(t, files{
		"package.json":   `{"workspaces": ["a", "b"], "dependencies": {"old": "npm:lib@0.5.0"}}`,
		"a/package.json": `{"name": "@our/a", "dependencies": {"lib": "1.0.0"}}`,
		"b/package.json": `{"name": "@our/b", "dependencies": {"lib": "2.0.0"}}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {
			"": {"workspaces": ["a", "b"], "dependencies": {"old": "npm:lib@0.5.0"}},
			"a": {"name": "@our/a", "dependencies": {"lib": "1.0.0"}}, "b": {"name": "@our/b", "dependencies": {"lib": "2.0.0"}},
			"node_modules/@our/a": {"link": true, "resolved": "a"}, "node_modules/@our/b": {"link": true, "resolved": "b"},
			"node_modules/old": {"name": "lib", "version": "0.5.0"},
			"node_modules/lib": {"version": "1.0.0"}, "b/node_modules/lib": {"version": "2.0.0"}}}`,
	}, []scenario{
		{"the member's version", files{"b/x.js": "require('lib').danger()"}, "lib@2.0.0 danger", used},
		{"another member's version", files{"b/x.js": "require('lib').danger()"}, "lib@1.0.0 danger", idle},
		{"an alias", app("require('old').danger()"), "lib@0.5.0 danger", used},
		{"a hoisted version", app("require('lib').danger()"), "lib@1.0.0 !danger", possible},
		{"through a member", files{"a/src/index.ts": "export {default as l} from 'lib'", "b/x.js": "import {l} from '@our/a'; l.danger()"}, "lib@1.0.0 danger", used},
	})
	nested := files{}
	for name, text := range npm("other") {
		nested["sub/"+name] = text
	}
	run(t, npm("lib").with(nested, app("run()")), []scenario{
		{"a nested project can import from above", files{"sub/a.js": "require('lib').danger()"}, "lib danger", used},
		{"the project above cannot", files{"sub/a.js": "run()", "app.js": "require('other')"}, "other", idle},
		{"unless the nested one imports its file", files{"sub/a.js": "require('../app')", "app.js": "require('./b')", "b.js": "require('other')"}, "other", NoSymbols},
	})
}

func TestInsideAnNPMPackage(t *testing.T) {
	lib := func(code string) files { return nodeModule("lib", files{"index.js": code}) }
	const both = "; module.exports = {safe, danger}"
	run(t, npm("lib").with(app("require('lib').safe(x)")), []scenario{
		{"nothing calls it", lib("function danger() {} function safe(x) { return x[0] }" + both), "lib danger", unused},
		{"only unused code calls it", lib("exports.danger = () => {}; exports.other = () => exports.danger(); exports.safe = () => {}"), "lib danger", unused},
		{"in a file of its own", nodeModule("lib", files{
			"index.js": "export {default as danger} from './d.js'; export * from './s.js'", "d.js": "export default function () {}", "s.js": "export const safe = () => {}",
		}), "lib danger", unused},
		{"another method", lib("class P { danger() {} safe() {} } module.exports = P").with(app("new (require('lib'))().safe()")), "lib P.danger", unused},

		{"a direct call", lib("function danger() {} function safe() { help() } const help = () => danger()" + both), "lib danger", used},
		{"a call on this", lib("module.exports = {danger() {}, safe() { this.danger() }}"), "lib danger", used},
		{"a call in another file", nodeModule("lib", files{"index.js": "exports.safe = require('./s')", "s.js": "module.exports = () => require('./d').danger()", "d.js": "exports.danger = () => {}"}), "lib danger", used},
		{"under its inner name", lib("function impl() {} exports.danger = impl; exports.safe = () => impl()"), "lib danger", inside},
		{"the same function", lib("function impl() {} exports.danger = impl; exports.safe = impl"), "lib danger", inside},
		{"made by a call", lib("function impl() {} exports.danger = wrap(impl); exports.safe = () => impl()"), "lib danger", inside},
		{"as a callback", lib("function danger() {} function safe(x) { x.map(danger) }" + both), "lib danger", inside},
		{"on loading", lib("function danger() {} function safe() {} danger()" + both), "lib danger", inside},
		{"from a table", lib("function danger() {} const t = {a: danger}; function safe(k) { t[k]() }" + both), "lib danger", inside},
		{"from a list", lib("function danger() {} const t = [danger]; function safe(k) { t[k]() }" + both), "lib danger", inside},
		{"from a variable", lib("function danger() {} let f; f = danger; function safe() { run(f) }" + both), "lib danger", inside},
		{"from its exports", lib("function danger() {} function safe(k) { module.exports[k]() }" + both), "lib danger", inside},
		{"from this", lib("function danger() {} function safe(k) { this[k]() }" + both), "lib danger", inside},
		{"from a registry", lib("const api = {danger() {}, safe(k) { all[0][k]() }}; all.push(api); module.exports = api"), "lib danger", inside},
		{"a method by a computed name", lib("class P { danger() {} } exports.safe = k => go(new P(), k); function go(p, k) { p[k]() }"), "lib danger", inside},
		{"from a getter", lib("function danger() {} module.exports = {danger, get safe() { return danger }}"), "lib danger", inside},
		{"through a callback's argument", lib("class R { send() { danger() } } function danger() {} function safe(f) { f(new R()) }" + both).with(app("require('lib').safe(r => r.send())")), "lib danger", inside},
		{"by eval", lib("function danger() {} function safe(x) { eval(x) }" + both), "lib danger", inside},
		{"its source has a fault", lib("function danger() {} function safe() {}" + both + "\nlet = = ;"), "lib danger", inside},
		{"a field's symbol too", lib("function danger() {} function safe(x) { x.map(danger) }" + both), "lib !danger", inside},
		{"the word is no function", lib("exports.safe = () => {}"), "lib danger", NeedsSource},
	})
	wrap := func(code string) files {
		return nodeModule("wrap", files{"index.js": "const lib = require('lib');" + code})
	}
	run(t, npm("wrap wrap>lib").with(app("require('wrap').go()"), lib("function danger() {} function safe() {}"+both)), []scenario{
		{"a dependency calls it", wrap("exports.go = () => lib.danger()"), "lib danger", used},
		{"a dependency calls another", wrap("exports.go = () => lib.safe()"), "lib danger", unused},
		{"a dependency's other function calls it", wrap("exports.go = () => {}; exports.no = () => lib.danger()"), "lib danger", possible},
		{"a dependency hands it on", wrap("exports.lib = lib"), "lib danger", Escapes},
		{"a dependency imports dynamically", wrap("require(x)"), "lib danger", Indirect},
	})
}
