// Package llm is one model of a conversation for every provider.
package llm
