//go:build github

package github_test

import (
	"os"
	"strings"
	"testing"

	api "github.com/google/go-github/v92/github"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/github"
)

// TestGitHubKeepsTheContract leaves one pull request and its branch in the repository.
func TestGitHubKeepsTheContract(t *testing.T) {
	o := github.Options{Token: os.Getenv("GITHUB_TOKEN"), Repo: os.Getenv("VULNTRIAGE_TEST_REPO")}
	owner, name, ok := strings.Cut(o.Repo, "/")
	if !ok || o.Token == "" {
		t.Fatal("set GITHUB_TOKEN, and VULNTRIAGE_TEST_REPO to the owner/name of a throwaway repository that has a README.md")
	}
	client, err := api.NewClient(api.WithAuthToken(o.Token))
	if err != nil {
		t.Fatal(err)
	}
	file, _, _, err := client.Repositories.GetContents(t.Context(), owner, name, "README.md", nil)
	if err != nil {
		t.Fatal(err)
	}
	readme, err := file.GetContent()
	if err != nil {
		t.Fatal(err)
	}
	contract(t, o, []byte(readme))
}
