package schemas

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Type describes the values that an attribute takes.
type Type struct {
	Shape    Shape
	Whole    bool     // a Number without a fraction
	Min, Max float64  // of a Number
	Enum     []string // of a String; empty allows any
	Format   string   // of a String, as a phrase for the docs; empty for free text
	Ref      string   // the kind whose id a String holds
	Elem     *Type    // of a List, or of an Object that is a map
	Attrs    []*Attr  // of an Object that is not a map
}

// Attr is one named attribute of an object.
type Attr struct {
	Name     string
	Doc      string
	Type     *Type
	Required bool
	Replaces bool  // a change makes it another resource
	Default  Value // null if there is none

	index []int
}

// format is a string type that checks and canonicalises its own text.
type format interface {
	encoding.TextUnmarshaler
	format() string
}

// Attr finds an attribute by name, or returns nil.
func (t *Type) Attr(name string) *Attr {
	for _, attr := range t.Attrs {
		if attr.Name == name {
			return attr
		}
	}
	return nil
}

// Describe is the attribute's documentation, with what it may hold.
func (a *Attr) Describe() string {
	parts := []string{a.Doc}
	t := a.Type
	if t.Elem != nil {
		t = t.Elem
	}
	switch {
	case len(t.Enum) > 0:
		parts = append(parts, "One of `"+strings.Join(t.Enum, "`, `")+"`.")
	case t.Ref != "":
		parts = append(parts, "The id of a `lakeform_"+t.Ref+"`.")
	case t.Format != "":
		parts = append(parts, "Format: "+t.Format+".")
	case t.Shape == Number:
		parts = append(parts, fmt.Sprintf("From %s to %s.", Num(t.Min), Num(t.Max)))
	}
	if a.Default.Shape != Null {
		parts = append(parts, "Default: `"+a.Default.Text+"`.")
	}
	if a.Replaces {
		parts = append(parts, "Changing it replaces the resource.")
	}
	return strings.Join(parts, " ")
}

// typeOf reads a Type from a Go type and its field's tag. It panics on a
// malformed definition, which any test of the package would show.
func typeOf(goType reflect.Type, tag reflect.StructTag) *Type {
	if goType.Kind() == reflect.Pointer {
		return typeOf(goType.Elem(), tag)
	}
	if f, ok := reflect.New(goType).Interface().(format); ok {
		return &Type{Shape: String, Format: f.format()}
	}
	switch goType.Kind() {
	case reflect.String:
		t := &Type{Shape: String, Ref: tag.Get("ref")}
		if enum := tag.Get("enum"); enum != "" {
			t.Enum = strings.Split(enum, ",")
		}
		return t
	case reflect.Bool:
		return &Type{Shape: Bool}
	case reflect.Int64, reflect.Float64:
		low, high, _ := strings.Cut(tag.Get("range"), ",")
		return &Type{Shape: Number, Whole: goType.Kind() == reflect.Int64, Min: mustFloat(low), Max: mustFloat(high)}
	case reflect.Slice:
		return &Type{Shape: List, Elem: typeOf(goType.Elem(), tag)}
	case reflect.Map:
		return &Type{Shape: Object, Elem: typeOf(goType.Elem(), tag)}
	case reflect.Struct:
		return &Type{Shape: Object, Attrs: attrsOf(goType)}
	default:
		panic("schemas: no attribute type for " + goType.String())
	}
}

func attrsOf(goType reflect.Type) []*Attr {
	var attrs []*Attr
	for _, field := range reflect.VisibleFields(goType) {
		if field.Anonymous {
			continue
		}
		words := strings.Split(field.Tag.Get("attr"), ",")
		attr := &Attr{
			Name:     words[0],
			Doc:      field.Tag.Get("doc"),
			Type:     typeOf(field.Type, field.Tag),
			Required: slices.Contains(words[1:], "required"),
			Replaces: slices.Contains(words[1:], "replaces"),
			index:    field.Index,
		}
		if attr.Name == "" || attr.Doc == "" {
			panic("schemas: " + goType.Name() + "." + field.Name + " needs attr and doc tags")
		}
		if text, ok := field.Tag.Lookup("default"); ok {
			attr.Default = Value{Shape: attr.Type.Shape, Text: text}
		}
		attrs = append(attrs, attr)
	}
	return attrs
}

func mustFloat(text string) float64 {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic("schemas: a number needs a range tag: " + err.Error())
	}
	return f
}
