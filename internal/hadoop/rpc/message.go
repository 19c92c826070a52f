package rpc

import (
	"google.golang.org/protobuf/encoding/protowire"
)

// Message is an encoded protobuf. Hadoop publishes no Go types, and lakeform
// needs a few fields of a few messages, so they are built and read by number.
type Message []byte

// Uint appends a varint field.
func (m Message) Uint(field protowire.Number, v uint64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), v)
}

// Bool appends a boolean field.
func (m Message) Bool(field protowire.Number, v bool) Message {
	return m.Uint(field, protowire.EncodeBool(v))
}

// Text appends a string field.
func (m Message) Text(field protowire.Number, v string) Message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), v)
}

// Sub appends a nested message.
func (m Message) Sub(field protowire.Number, v Message) Message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

// fields yields each field's number, its value and its whole encoding.
func (m Message) fields(yield func(field protowire.Number, value, whole []byte) bool) {
	for len(m) > 0 {
		field, _, size := protowire.ConsumeField(m)
		if size < 0 {
			return
		}
		_, _, tag := protowire.ConsumeTag(m)
		if !yield(field, m[tag:size], m[:size]) {
			return
		}
		m = m[size:]
	}
}

func (m Message) first(want protowire.Number) (found []byte) {
	m.fields(func(field protowire.Number, value, _ []byte) bool {
		if field == want {
			found = value
		}
		return found == nil
	})
	return found
}

// GetUint reads a varint field, or 0.
func (m Message) GetUint(field protowire.Number) uint64 {
	v, _ := protowire.ConsumeVarint(m.first(field))
	return v
}

// GetSub reads a nested message. It is nil only if the field is absent.
func (m Message) GetSub(field protowire.Number) Message {
	v, _ := protowire.ConsumeBytes(m.first(field))
	return v
}

// GetText reads a string field, or "".
func (m Message) GetText(field protowire.Number) string { return string(m.GetSub(field)) }

// All reads a repeated message or string field.
func (m Message) All(want protowire.Number) (all []Message) {
	m.fields(func(field protowire.Number, value, _ []byte) bool {
		if field == want {
			v, _ := protowire.ConsumeBytes(value)
			all = append(all, v)
		}
		return true
	})
	return all
}

// Without copies the message, less one field.
func (m Message) Without(drop protowire.Number) (rest Message) {
	m.fields(func(field protowire.Number, _, whole []byte) bool {
		if field != drop {
			rest = append(rest, whole...)
		}
		return true
	})
	return rest
}
