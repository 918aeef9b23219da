package llm

import "slices"

func (r Request) clone() Request {
	r.Messages = cloneEach(r.Messages, Message.clone)
	r.Tools = cloneEach(r.Tools, func(tool Tool) Tool {
		tool.Schema = slices.Clone(tool.Schema)
		return tool
	})
	if r.Output = copyOf(r.Output); r.Output != nil {
		r.Output.Schema = slices.Clone(r.Output.Schema)
	}
	r.Temperature = copyOf(r.Temperature)
	return r
}

func (r Response) clone() Response {
	r.Message = r.Message.clone()
	r.Alternatives = cloneEach(r.Alternatives, Message.clone)
	r.Usage, r.CostUSD = copyOf(r.Usage), copyOf(r.CostUSD)
	return r
}

func (m Message) clone() Message {
	m.Parts = cloneEach(m.Parts, Part.clone)
	return m
}

func (p Part) clone() Part {
	if p.Media != nil {
		p.Media = new(p.Media.clone())
	}
	if p.Call = copyOf(p.Call); p.Call != nil {
		p.Call.Args = slices.Clone(p.Call.Args)
	}
	if p.Result = copyOf(p.Result); p.Result != nil {
		p.Result.Media = cloneEach(p.Result.Media, Media.clone)
	}
	if p.Native = copyOf(p.Native); p.Native != nil {
		p.Native.JSON = slices.Clone(p.Native.JSON)
	}
	return p
}

func (m Media) clone() Media {
	m.Data = slices.Clone(m.Data)
	return m
}

func cloneEach[T any](items []T, clone func(T) T) []T {
	items = slices.Clone(items)
	for i := range items {
		items[i] = clone(items[i])
	}
	return items
}

func copyOf[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}
