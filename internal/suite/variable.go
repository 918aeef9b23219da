package suite

import "strings"

// ToolVariable returns the name of the variable that holds a tool server's URL for the agent.
func ToolVariable(server string) string {
	return "OFFBOOK_TOOL_" + strings.ToUpper(strings.ReplaceAll(server, "-", "_"))
}
