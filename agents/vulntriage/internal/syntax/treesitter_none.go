//go:build !cgo

package syntax

import "context"

func parseTree(context.Context, grammar, []byte) (*tree, error) { return nil, ErrNoParser }
