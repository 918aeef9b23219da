//go:build ignore

// This program prints operations.json, given GitHub's OpenAPI description:
//
//	go run derive.go api.github.com.json > operations.json
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Of a reply, only the fields that the client reads are kept.
var (
	operations = strings.Fields("repos/get git/get-ref git/get-commit git/get-tree git/create-blob git/create-tree git/create-commit git/create-ref pulls/list pulls/create")
	fields     = strings.Fields("default_branch ref object sha tree path mode type number created_at head base repo id")
)

var description gjson.Result

func resolve(node gjson.Result) gjson.Result {
	if ref := node.Get("$ref"); ref.Exists() {
		return description.Get(strings.ReplaceAll(ref.Str[2:], "/", "."))
	}
	return node
}

// schema keeps the rules of a JSON schema and none of its prose, and allows no field that it does not list.
func schema(node gjson.Result, isReply bool) map[string]any {
	node = resolve(node)
	kept := map[string]any{}
	for _, rule := range []string{"type", "enum", "required"} {
		if value := node.Get(rule); value.Exists() {
			kept[rule] = value.Value()
		}
	}
	if items := node.Get("items"); items.Exists() {
		kept["items"] = schema(items, isReply)
	}
	if node.Get("properties").Exists() {
		properties := map[string]any{}
		for name, property := range node.Get("properties").ForEach {
			if !isReply || slices.Contains(fields, name.Str) {
				properties[name.Str] = schema(property, isReply)
			}
		}
		required, _ := kept["required"].([]any)
		kept["required"] = slices.DeleteFunc(append([]any{}, required...), func(name any) bool { return properties[name.(string)] == nil })
		kept["properties"], kept["additionalProperties"] = properties, false
	}
	return kept
}

func main() {
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	description = gjson.ParseBytes(data)
	var lines []string
	for path, methods := range description.Get("paths").ForEach {
		for method, operation := range methods.ForEach {
			if !slices.Contains(operations, operation.Get("operationId").Str) {
				continue
			}
			query, statuses := map[string]any{}, []int64{}
			for _, parameter := range operation.Get("parameters").Array() {
				if parameter = resolve(parameter); parameter.Get("in").Str == "query" {
					query[parameter.Get("name").Str] = parameter.Get("schema.enum").Value()
				}
			}
			for status := range operation.Get("responses").ForEach {
				statuses = append(statuses, status.Int())
			}
			slices.Sort(statuses)
			line, _ := json.Marshal(map[string]any{
				"id": operation.Get("operationId").Str, "method": strings.ToUpper(method.Str), "path": path.Str, "query": query, "statuses": statuses,
				"request": schema(operation.Get("requestBody.content.application/json.schema"), false),
				"reply":   schema(operation.Get(fmt.Sprintf("responses.%d.content.application/json.schema", statuses[0])), true),
			})
			lines = append(lines, string(line))
		}
	}
	fmt.Printf("{\"source\": \"Derived from version %s of @octokit/openapi, which packages github/rest-api-description. Copyright GitHub and Octokit contributors, MIT licence.\", \"operations\": [\n%s\n]}\n",
		description.Get("info.version").Str, strings.Join(lines, ",\n"))
}
