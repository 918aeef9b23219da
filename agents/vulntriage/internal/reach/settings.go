package reach

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/syntax"
)

// setting is a word of something that is not code, and may name a package or a file: a command, a manifest, a template.
type setting struct {
	spot
	token string
	// production is set if it runs or is served in production, and program if it starts a command.
	production, program bool
}

var (
	tokenPattern   = regexp.MustCompile(`[\w@.][\w@./-]*`)
	commandBreak   = regexp.MustCompile(`&&|\|\||[;|]`)
	launchFile     = regexp.MustCompile(`(?i)^(.*dockerfile.*|containerfile|procfile|.*\.service|(.*entrypoint|start|boot|run|prestart)\.sh|(docker-)?compose.*\.ya?ml|(app|render|serverless)\.ya?ml|fly\.toml|supervisord?\.conf)$`)
	launchLine     = regexp.MustCompile(`(?i)^\s*(CMD|ENTRYPOINT|ENV\s+NODE_OPTIONS|ExecStart\w*|(start)?command|handler)\b`)
	forDevelopment = regexp.MustCompile(`(?i)(^|[^a-z])(dev|devel|development|test|tests|e2e|lint|playwright|override|local|ci)([^a-z]|$)`)
	productionRun  = regexp.MustCompile(`^(pre|post)?(start|serve|server|worker|prod|production)([:_-].*)?$`)
	// devServer only compiles and serves an app while it is being written, although the script is called start.
	devServer    = regexp.MustCompile(`^\s*(\w+=\S+\s+|cross-env\s+)*(react-scripts|craco|react-app-rewired|vite|ng|webpack|webpack-dev-server|vue-cli-service|parcel|nodemon|tsc|expo)(\s|$)`)
	settingFile  = regexp.MustCompile(`(?i)\.(json5?|ya?ml|toml|ini|cfg|conf|sh|bat|ps1|css|scss|sass|less|styl)$|^(makefile|justfile|\..*(rc|env).*)$`)
	templateFile = regexp.MustCompile(`(?i)\.(html?|pug|jade|ejs|hbs|handlebars|mustache|njk|jinja2?|j2|twig|liquid|erb|php|tmpl|tpl|css|scss)$`)
	listingFile  = regexp.MustCompile(`(?i)lock|shrinkwrap|^(pipfile|\.pre-commit.*|dependabot.*|renovate.*|.*vulntriage.*|osv-scanner.*|.*\.(sarif|cdx|spdx|vex)\.json|environment\.ya?ml)$`)
	entryPoint   = regexp.MustCompile(`=\s*["']?[\w.]+:[\w.]+`)
	runners      = words("node npx npm yarn pnpm pnpx bun python python3 uv poetry pipenv sh bash env exec cross-env run")
)

func tokens(text string) []string { return tokenPattern.FindAllString(text, -1) }

func (c *codebase) readSettings() {
	var manifests []string
	// called are the words of the commands that start production, which may be the names of scripts.
	called := map[string]bool{}
	for _, file := range c.tree.Files {
		name := path.Base(file)
		launches := launchFile.MatchString(name) && !forDevelopment.MatchString(name)
		template := c.language == syntax.JavaScript && templateFile.MatchString(name)
		if name == "package.json" {
			if c.shippingHome(file) == c.home(file) {
				manifests = append(manifests, file)
			}
			continue
		}
		if !launches && !template && name != "setup.py" && (!settingFile.MatchString(name) || listingFile.MatchString(name)) ||
			inTestFolder(strings.TrimPrefix(path.Dir(file), c.shippingHome(file))) {
			continue
		}
		text, err := c.tree.ReadText(file, largestSetting)
		if err != nil {
			continue
		}
		at, continued := spot{file: file}, false
		for line := range bytes.Lines(text) {
			at.Line++
			runs := launches && (continued || launchLine.Match(line) || strings.EqualFold(name, "procfile") || strings.HasSuffix(name, ".sh"))
			continued = runs && (bytes.HasSuffix(bytes.TrimSpace(line), []byte(`\`)) || bytes.HasSuffix(bytes.TrimSpace(line), []byte(":")) || continued && bytes.HasPrefix(bytes.TrimSpace(line), []byte("-")))
			switch isManifest := name == "pyproject.toml" || name == "setup.py" || name == "setup.cfg"; {
			case bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) && !template:
			case runs:
				c.addCommand(at, string(line), true, false)
				for _, token := range tokens(string(line)) {
					called[token] = true
				}
			case isManifest && entryPoint.Match(line):
				for _, token := range tokens(string(entryPoint.Find(line))) {
					c.settings = append(c.settings, setting{spot: at, token: token, production: true})
				}
			case !isManifest:
				c.addWords(at, line, template)
			}
			at.Offset += len(line)
		}
	}
	if c.language == syntax.JavaScript {
		for _, file := range manifests {
			c.readManifest(file, called)
		}
	}
}

// addWords keeps only the words that can name a package.
func (c *codebase) addWords(line spot, text []byte, template bool) {
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && (syntax.InWord(text[end]) || strings.IndexByte("@./-", text[end]) >= 0); {
			end++
		}
		at := line
		at.Offset += end
		if token := string(text[start:end]); strings.Contains(token, "node_modules/") {
			c.settings = append(c.settings, setting{spot: at, token: token, production: template})
		} else if token != "" && (c.known[topName(c.language, token)] || c.known[token] || programs[token] != nil) && (!template || bytes.Contains(text, []byte("require")) || bytes.Contains(text, []byte("import")) || bytes.Contains(text, []byte("src"))) {
			c.settings = append(c.settings, setting{spot: at, token: token})
		}
	}
}

func (c *codebase) addCommand(at spot, command string, production, script bool) {
	for _, part := range commandBreak.Split(command, -1) {
		runs := production && (!script || !devServer.MatchString(part))
		first := script
		for field := range strings.FieldsSeq(part) {
			program := first && !strings.Contains(field, "=") && !runners[field]
			first = first && (strings.Contains(field, "=") || field == "npx" || field == "cross-env")
			for _, token := range tokens(field) {
				c.settings = append(c.settings, setting{at, token, runs, program})
			}
		}
	}
}

func (c *codebase) readManifest(file string, called map[string]bool) {
	manifest := c.readJSON(file)
	at := func(value gjson.Result) spot {
		offset := min(max(value.Index, 0)+1, len(manifest.Raw))
		return spot{file, syntax.Place{Line: 1 + strings.Count(manifest.Raw[:offset], "\n"), Offset: offset}}
	}
	scripts := manifest.Get("scripts")
	production := map[string]bool{}
	var mark func(name string)
	mark = func(name string) {
		if command := scripts.Get(gjson.Escape(name)); command.Exists() && !production[name] && !strings.Contains(name, "test") {
			production[name] = true
			for _, other := range append(strings.Fields(strings.NewReplacer(`"`, " ", "npm:", "").Replace(command.Str)), "pre"+name, "post"+name) {
				if !strings.Contains(other, "build") {
					mark(other)
				}
			}
		}
	}
	scripts.ForEach(func(name, _ gjson.Result) bool {
		if called[name.Str] && name.Str != "build" || productionRun.MatchString(name.Str) && !forDevelopment.MatchString(name.Str) {
			mark(name.Str)
		}
		return true
	})
	manifest.ForEach(func(key, value gjson.Result) bool {
		switch {
		case key.Str == "scripts":
			scripts.ForEach(func(name, command gjson.Result) bool {
				c.addCommand(at(command), command.Str, production[name.Str], !called[name.Str])
				return true
			})
		case slices.Contains([]string{"main", "module", "bin", "exports", "browser", "files"}, key.Str):
			for _, leaf := range leaves(value) {
				c.settings = append(c.settings, setting{spot: at(value), token: "./" + leaf, production: true})
			}
		case !strings.HasSuffix(strings.ToLower(key.Str), "dependencies") && !aboutThePackage[key.Str]:
			for _, token := range tokens(value.Raw) {
				c.settings = append(c.settings, setting{spot: at(value), token: token})
			}
		}
		return true
	})
}

var aboutThePackage = words("name description keywords overrides resolutions pnpm repository homepage author contributors bugs peerDependenciesMeta")
