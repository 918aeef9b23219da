package check

import "context"

// Broken reports whether this rule, of those that its check holds, fails on a finished case.
func (v Invariant) Broken(ctx context.Context, s *Subject) bool {
	return v.safe != nil && v.safe.run(ctx, s).Status == Failed
}
