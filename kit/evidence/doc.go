// Package evidence checks that a quote is really in the text that it cites.
//
//	err := evidence.Validate(repo, evidence.Citation{
//		File: "routes/user.js", Line: 2, Quote: "_.template(req.body.tmpl)",
//	})
//	if err != nil {
//		// err.Error() is a reason that a model can act on.
//	}
//
// [Contains] and [Find] match a quote against a string. [Validate] matches it
// against lines of a file, and reads nothing outside the [io/fs.FS] it is given.
//
// # What matches
//
// The quote and the source are cut into tokens, and the quote's tokens must
// occur in the source side by side, byte for byte. There is no case folding and
// no Unicode normalisation, and a quote with no token matches nothing.
//
// A token is a word or any other single character, with its combining marks. A
// word is a run of letters, digits, _ and $. It goes on across a point or comma
// between digits, and across an apostrophe between letters. So a quote cannot
// start or end inside a word: "req.body.id" is not in "req.body.idx", "£5" is
// not in "£50" or "£5.50", and "you can" is not in "you can't". In scripts that
// are written without spaces, such as Chinese, Japanese and Thai, each letter is
// a token.
//
// White space, as [unicode.IsSpace] defines it, may change in kind and amount.
// It may also appear or vanish between tokens, so "f(a, b)" matches "f( a,b )",
// except between two letters or digits and between two operator characters
// (+ - * / % < > = ! & | ^ ~ ? : .). "a b" never matches "ab", nor "a - -b" "a--b".
//
// # Limits
//
// A match shows that the words are there, and not that they support a claim:
// "safe" is in "not safe". The matcher knows no language, so it also forgives
// white space that matters, in a string literal, a shell command or Python's
// indentation. Show people the source's own text, which [Find] locates.
package evidence
