package source

import (
	"bytes"
	"encoding/json"
)

// JSON returns the node as compact JSON, with its keys in the order that they were written.
func (n *Node) JSON() json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	n.writeJSON(&out, func(scalar any) {
		_ = encoder.Encode(scalar) // a node's scalars always encode
		out.Truncate(out.Len() - len("\n"))
	})
	return out.Bytes()
}

func (n *Node) writeJSON(out *bytes.Buffer, writeScalar func(any)) {
	switch n.Kind {
	case List:
		out.WriteByte('[')
		for i, item := range n.Items {
			if i > 0 {
				out.WriteByte(',')
			}
			item.writeJSON(out, writeScalar)
		}
		out.WriteByte(']')
	case Map:
		out.WriteByte('{')
		for i, field := range n.Fields {
			if i > 0 {
				out.WriteByte(',')
			}
			writeScalar(field.Key)
			out.WriteByte(':')
			field.Value.writeJSON(out, writeScalar)
		}
		out.WriteByte('}')
	default:
		writeScalar(n.Value())
	}
}
