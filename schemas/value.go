package schemas

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Shape is the JSON type of a Value.
type Shape uint8

// The shapes. Unknown is a value that Terraform learns only during the apply.
const (
	Null Shape = iota
	Unknown
	String
	Number
	Bool
	List
	Object
)

// maxDepth bounds the nesting of a Value. The deepest kind needs four levels.
const maxDepth = 16

// Value is what a user typed, before it is checked against a kind. It keeps
// the spelling of numbers, and the difference between null and empty.
// A Value is immutable: its methods return copies.
type Value struct {
	Shape  Shape
	Text   string  // of a String, Number or Bool
	Items  []Value // of a List
	Fields []Field // of an Object, sorted by name
}

// Field is one member of an object.
type Field struct {
	Name  string
	Value Value
}

// Str makes a string.
func Str(s string) Value { return Value{Shape: String, Text: s} }

// Num makes a number.
func Num(f float64) Value { return Value{Shape: Number, Text: strconv.FormatFloat(f, 'f', -1, 64)} }

// Flag makes a boolean.
func Flag(b bool) Value { return Value{Shape: Bool, Text: strconv.FormatBool(b)} }

// Strs makes a list of strings.
func Strs(texts []string) Value {
	items := make([]Value, len(texts))
	for i, s := range texts {
		items[i] = Str(s)
	}
	return Value{Shape: List, Items: items}
}

// Obj makes an object. It takes ownership of fields.
func Obj(fields ...Field) Value {
	slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	return Value{Shape: Object, Fields: fields}
}

func (v Value) find(name string) (int, bool) {
	return slices.BinarySearchFunc(v.Fields, name, func(f Field, name string) int { return strings.Compare(f.Name, name) })
}

// Get returns a member of an object, or null.
func (v Value) Get(name string) Value {
	if i, ok := v.find(name); ok {
		return v.Fields[i].Value
	}
	return Value{}
}

// At returns what a path such as quota.files or reads[0].dataset leads to, or null.
func (v Value) At(path string) Value {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(v.Items) {
			v = v.Items[i]
		} else {
			v = v.Get(name)
		}
	}
	return v
}

// With returns the object with one member set. Null removes the member.
func (v Value) With(name string, member Value) Value {
	i, found := v.find(name)
	if !found && member.Shape == Null {
		return v
	}
	fields := append(make([]Field, 0, len(v.Fields)+1), v.Fields[:i]...)
	if member.Shape != Null {
		fields = append(fields, Field{name, member})
	}
	if found {
		i++
	}
	return Value{Shape: Object, Fields: append(fields, v.Fields[i:]...)}
}

// Equal reports whether two values mean the same. 1.50 equals 1.5.
func (v Value) Equal(w Value) bool {
	if v.Shape == Number && w.Shape == Number && v.Text != w.Text {
		a, _, errA := big.ParseFloat(v.Text, 10, 512, big.ToNearestEven)
		b, _, errB := big.ParseFloat(w.Text, 10, 512, big.ToNearestEven)
		return errA == nil && errB == nil && a.Cmp(b) == 0
	}
	return v.Shape == w.Shape && v.Text == w.Text &&
		slices.EqualFunc(v.Items, w.Items, Value.Equal) &&
		slices.EqualFunc(v.Fields, w.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Value.Equal(b.Value) })
}

// Known reports whether nothing in the value is Unknown.
func (v Value) Known() bool {
	return v.Shape != Unknown &&
		!slices.ContainsFunc(v.Items, func(item Value) bool { return !item.Known() }) &&
		!slices.ContainsFunc(v.Fields, func(f Field) bool { return !f.Value.Known() })
}

// String is the value as JSON, for messages.
func (v Value) String() string {
	var buf bytes.Buffer
	if err := v.MarshalJSONTo(jsontext.NewEncoder(&buf)); err != nil {
		return "(known after apply)"
	}
	return strings.TrimSuffix(buf.String(), "\n")
}

// MarshalJSONTo writes the value. An Unknown is an error: it must never pass for null.
func (v Value) MarshalJSONTo(enc *jsontext.Encoder) error {
	switch v.Shape {
	case Null:
		return enc.WriteToken(jsontext.Null)
	case String:
		return enc.WriteToken(jsontext.String(v.Text))
	case Number, Bool:
		return enc.WriteValue(jsontext.Value(v.Text))
	case List:
		err := enc.WriteToken(jsontext.BeginArray)
		for _, item := range v.Items {
			err = errors.Join(err, item.MarshalJSONTo(enc))
		}
		return errors.Join(err, enc.WriteToken(jsontext.EndArray))
	case Object:
		return errors.Join(enc.WriteToken(jsontext.BeginObject), v.WriteFields(enc), enc.WriteToken(jsontext.EndObject))
	default:
		return errors.New("the value is not known yet")
	}
}

// WriteFields writes an object's members into an object that the caller has opened.
func (v Value) WriteFields(enc *jsontext.Encoder) error {
	for _, f := range v.Fields {
		if err := errors.Join(enc.WriteToken(jsontext.String(f.Name)), f.Value.MarshalJSONTo(enc)); err != nil {
			return err
		}
	}
	return nil
}

// UnmarshalJSONFrom reads any JSON value.
func (v *Value) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.StackDepth() > maxDepth {
		return fmt.Errorf("nested deeper than %d levels", maxDepth)
	}
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case 'n':
		*v = Value{}
	case '"':
		*v = Str(token.String())
	case '0':
		*v = Value{Shape: Number, Text: token.String()}
	case 't', 'f':
		*v = Flag(token.Bool())
	case '[':
		*v = Value{Shape: List}
		for dec.PeekKind() != ']' {
			var item Value
			if err := item.UnmarshalJSONFrom(dec); err != nil {
				return err
			}
			v.Items = append(v.Items, item)
		}
		_, err = dec.ReadToken()
	default:
		var fields []Field
		for dec.PeekKind() != '}' {
			name, err := dec.ReadToken()
			if err != nil {
				return err
			}
			field := Field{Name: name.String()}
			if err := field.Value.UnmarshalJSONFrom(dec); err != nil {
				return err
			}
			fields = append(fields, field)
		}
		*v = Obj(fields...)
		_, err = dec.ReadToken()
	}
	return err
}
