package upgrade

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

// A project's settings can name programs to run. These lists hold the ones that only shape its lockfile.
var (
	npmSetting = regexp.MustCompile(`^\s*"?(?:(?:@[\w.-]+:)?registry|legacy-peer-deps|lockfile-version|install-links|min-release-age|` +
		`auto-install-peers|strict-peer-dependencies|dedupe-peer-dependents|link-workspace-packages|exclude-links-from-lockfile|resolution-mode)"?[\s=]`)
	yamlSettings = map[string][]string{
		".yarnrc.yml": {
			"npmRegistryServer", "npmScopes", "unsafeHttpWhitelist", "nodeLinker", "compressionLevel", "packageExtensions",
			"catalog", "catalogs", "enableTransparentWorkspaces", "npmMinimalAgeGate",
		},
		"pnpm-workspace.yaml": {
			"packages", "catalog", "catalogs", "overrides", "patchedDependencies", "packageExtensions", "peerDependencyRules",
			"ignoredOptionalDependencies", "autoInstallPeers", "dedupePeerDependents", "linkWorkspacePackages", "injectWorkspacePackages",
			"excludeLinksFromLockfile", "resolutionMode", "minimumReleaseAge", "minimumReleaseAgeExclude",
		},
	}
)

const largestSettings = 1 << 20

// copySettings also leaves out whatever holds ${, with which a setting reads the environment.
func (j *job) copySettings() error {
	if j.Ecosystem != finding.NPM {
		return nil
	}
	for _, name := range []string{".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml"} {
		file := path.Join(j.project.Dir, name)
		if !j.Tree.Has(file) {
			continue
		}
		data, err := j.Tree.Read(file, largestSettings)
		if err == nil {
			data, err = harmless(decode(data), yamlSettings[name])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		j.write(file, data)
	}
	return nil
}

func harmless(text string, yamlKeys []string) ([]byte, error) {
	if yamlKeys == nil {
		lines := slices.DeleteFunc(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }), func(line string) bool {
			return !npmSetting.MatchString(line) || strings.Contains(line, "${")
		})
		return []byte(strings.Join(lines, "\n") + "\n"), nil
	}
	var all map[string]any
	if err := yaml.Unmarshal([]byte(text), &all); err != nil {
		return nil, err
	}
	// Nodes keep a version such as 1.10 as it was written, and the decoding above has bounded their aliases.
	var nodes map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(text), &nodes); err != nil {
		return nil, err
	}
	kept := map[string]*yaml.Node{}
	for _, key := range yamlKeys {
		if node, ok := nodes[key]; ok && !strings.Contains(fmt.Sprint(all[key]), "${") {
			kept[key] = &node
		}
	}
	return yaml.Marshal(kept)
}
