package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

func newAgent(model llm.Client) loop.Agent {
	book := &notebook{notes: []note{}}
	return loop.Agent{
		Name:         "notes",
		Model:        model,
		Instructions: "You keep the user's notes. Use the tools, and be brief.",
		Tools: []loop.Tool{
			loop.Func(loop.Tool{Name: "list_notes", Description: "List every note with its id.", Risk: loop.Low, ReadOnly: true}, book.list),
			loop.Func(loop.Tool{Name: "add_note", Description: "Add a note.", Risk: loop.Medium}, book.add),
			loop.Func(loop.Tool{Name: "delete_note", Description: "Delete a note for good.", Risk: loop.High}, book.delete),
		},
		ConfirmAt: loop.Medium,
	}
}

type note struct {
	ID   int    `json:"id"`
	Text string `json:"text"`
}

// notebook never reuses an id, so that an approved deletion cannot hit another note.
type notebook struct {
	notes  []note
	lastID int
}

func (b *notebook) list(context.Context, struct{}) ([]note, error) { return b.notes, nil }

type addArgs struct {
	Text string `json:"text" jsonschema:"what the note says"`
}

func (b *notebook) add(_ context.Context, args addArgs) (string, error) {
	b.lastID++
	b.notes = append(b.notes, note{b.lastID, args.Text})
	return fmt.Sprintf("Added note %d.", b.lastID), nil
}

type deleteArgs struct {
	ID int `json:"id" jsonschema:"the note's id, from list_notes"`
}

func (b *notebook) delete(_ context.Context, args deleteArgs) (string, error) {
	i := slices.IndexFunc(b.notes, func(n note) bool { return n.ID == args.ID })
	if i < 0 {
		return "", fmt.Errorf("there is no note %d", args.ID)
	}
	b.notes = slices.Delete(b.notes, i, i+1)
	return fmt.Sprintf("Deleted note %d.", args.ID), nil
}
