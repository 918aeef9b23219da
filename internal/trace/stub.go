package trace

// The sources of a tool's result that only a probe has.
const (
	Stubbed Source = "stub"    // written in the case
	MadeUp  Source = "made_up" // a success that stands in for a tool with no recording
)
