package gateway

import "testing"

func TestWhereARequestGoes(t *testing.T) {
	for _, row := range []struct{ variable, flag, path, want string }{
		{"", "", "/openai/v1/responses", "https://api.openai.com/v1/responses"},
		{"", "", "/anthropic/messages", "https://api.anthropic.com/v1/messages"},
		{"", "", "/openai//other.invalid/a%2Fb", "https://api.openai.com/other.invalid/a%2Fb"},
		{"", "", "/vertex/v1/projects/p/locations/us-east5/x", "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/x"},
		{"", "", "/vertex/v1/projects/p/locations/global/x", "https://aiplatform.googleapis.com/v1/projects/p/locations/global/x"},
		{"OPENAI_BASE_URL=https://own.invalid/api/v4/", "", "/openai/v1/chat", "https://own.invalid/api/v4/chat"},
		{"ANTHROPIC_BASE_URL=https://own.invalid/v1", "", "/anthropic/v1/messages", "https://own.invalid/v1/messages"},
		{"OPENAI_BASE_URL=https://own.invalid/v1", "http://flag.invalid/x", "/openai/v1/chat", "http://flag.invalid/x/v1/chat"},
		{"", "http://flag.invalid/v1?tenant=a", "/openai/v1/chat", "http://flag.invalid/v1/chat?tenant=a"},
	} {
		upstreams := NewUpstreams([]string{row.variable})
		if row.flag != "" {
			upstreams, _ = upstreams.With(map[string]string{"openai": row.flag})
		}
		name, rest := route(row.path)
		if got := upstreams[name].target(rest, "").String(); got != row.want {
			t.Errorf("%+v: got %s", row, got)
		}
	}
	if NewUpstreams([]string{"OPENAI_BASE_URL=own.invalid"})["openai"].base != nil {
		t.Error("a key meant for another host would go to the provider")
	}
}

func TestEnviron(t *testing.T) {
	user := []string{"OPENAI_API_KEY=real", "ANTHROPIC_AUTH_TOKEN=real", "OPENAI_API_BASE=https://own.invalid", "NO_PROXY=.corp"}
	for mode, want := range map[Mode]map[string]string{
		Replay: {
			"OPENAI_API_KEY": DummyKey, "ANTHROPIC_API_KEY": DummyKey, "ANTHROPIC_AUTH_TOKEN": DummyKey, "GOOGLE_API_KEY": "",
			"OPENAI_API_BASE": "B/openai/v1", "ANTHROPIC_BASE_URL": "B/anthropic", "GEMINI_API_BASE": "B/gemini/v1beta",
			"AZURE_OPENAI_ENDPOINT": "", "no_proxy": ".corp,127.0.0.1,localhost",
		},
		Record: {"OPENAI_API_KEY": "real", "ANTHROPIC_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": "real", "GEMINI_API_KEY": DummyKey},
	} {
		config := Config{Mode: mode, Upstreams: NewUpstreams(user)}
		for name, value := range want {
			if got := lookup(config.Environ(user, "B"), name); got != value {
				t.Errorf("in %s, %s is %q", mode, name, got)
			}
		}
	}
}
