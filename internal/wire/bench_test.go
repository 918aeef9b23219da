package wire

import (
	"net/http"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
)

// BenchmarkCase times the three steps that one replayed case of a model agent takes.
func BenchmarkCase(b *testing.B) {
	request := llm.Request{Model: "some-model", Messages: []llm.Message{llm.System("Answer in one word."), llm.User("What is the capital of France?")}}
	reply := &llm.Response{ID: "reply-1", Message: llm.Assistant("Paris."), Usage: &llm.Usage{Input: 20, Output: 2}}
	for _, d := range dialects {
		_, asked, _ := EncodeRequest(d, request, false)
		_, answered, _ := EncodeResponse(endpoint(d), &Request{Request: request}, reply)
		step := func(name string, run func() error) {
			b.Run(string(d)+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := run(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		step("EncodeRequest", func() error { _, _, err := EncodeRequest(d, request, false); return err })
		step("DecodeRequest", func() error { _, err := DecodeRequest(endpoint(d), asked); return err })
		step("DecodeResponse", func() error { _, err := DecodeResponse(endpoint(d), http.StatusOK, jsonType, answered); return err })
	}
}
