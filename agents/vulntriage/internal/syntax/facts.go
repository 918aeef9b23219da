package syntax

// Facts is what one file says, in terms that hold for every language.
type Facts struct {
	Imports []Import
	// Defs[0] is the file itself: it owns the code that runs on loading, and holds the exports.
	Defs []Def
	Uses []Use
	// Strings are the literals of at most 200 bytes that are not the module of an import.
	Strings []String
	// Gaps are the parts that were not understood. What was recovered from them may be wrong.
	Gaps []Gap
}

// Place is a spot in a file. Lines count from 1.
type Place struct{ Line, Offset int }

// Import loads a module.
type Import struct {
	Place
	// Module is as written. If Dynamic is set, it is the start of the name, as far as that is known.
	Module            string
	Dynamic, TypeOnly bool
	// Plugins marks the loading of whatever has registered an entry point.
	Plugins bool
}

// Kind says what a Def is.
type Kind int

// The kinds.
const (
	File Kind = iota
	Function
	Class
	Object
	// Alias is an export or a member whose value is made elsewhere.
	Alias
)

// Def is something that has a name. A function without one is a part of the Def around it.
type Def struct {
	// Name is Default for a module's own value, and Computed where it takes over all of another's exports.
	Name string
	Kind Kind
	Place
	EndLine int
	// Holder is the Def of which it is a member, or Nobody.
	Holder int
	// Implicit is set if it may run without being named, as a constructor, a getter or an override does.
	Implicit bool
	// Values are what an Alias stands for.
	Values []Ref
}

// Nobody holds a local Def.
const Nobody = -1

// The steps of a path that are not names of members, and the name of a default export.
const (
	Call     = "()"
	Computed = "[]"
	Default  = "default"
	// This follows a function that is not a member of anything, whose `this` may be whatever it is later put in.
	This = "(this)"
)

// Root says where a Ref starts.
type Root int

// The roots.
const (
	// Unknown is a parameter, or any other value that was not traced.
	Unknown Root = iota
	Module
	Local
	// Global is a name that the file does not bind. The name is the first step.
	Global
)

// Ref is a value with its variables resolved: after `t = require("a").b`, `t().c` is module a with the path b, (), c.
type Ref struct {
	Root   Root
	Module string
	// Def is the index of a Local root.
	Def  int
	Path []string
}

// How says what becomes of a value.
type How int

// The ways to use a value.
const (
	// Read is a value that is tested or dropped. Each call is also a Read of its result.
	Read How = iota
	// Bound is one that is given to a variable, whose own uses are listed too.
	Bound
	// Stored is one that becomes the value of an Alias.
	Stored
	// Passed is one that escapes: an argument, a result, an element.
	Passed
	// Exposed is one that may escape although no code is seen to use it, as to eval or a component's template.
	Exposed
)

// Use is one appearance of a value. Its Place is the end of the last name in it.
type Use struct {
	Ref
	Place
	How How
	// Owner is the Def whose code holds it.
	Owner int
}

// String is a literal, with its escapes decoded.
type String struct {
	Place
	Text  string
	Owner int
}

// Gap is a run of lines that was not understood. Line is 0 if it may be anywhere in the file.
type Gap struct {
	Line, EndLine int
	Why           string
}
