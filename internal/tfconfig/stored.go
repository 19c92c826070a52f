package tfconfig

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"lakeform.local/lakeform/schemas"
)

// stored reads a resource from the server. It is not ok offline or after an error.
func (e *evaluator) stored(ref schemas.Ref) (attributes schemas.Value, ok bool) {
	if e.lookup == nil || e.err != nil {
		return attributes, false
	}
	attributes, e.err = e.lookup(ref)
	return attributes, e.err == nil
}

func (s scope) dataSource() object {
	d, types := s.decl, typesOf(s.decl.kind).object
	var given object
	for _, name := range []string{attrID, "name", "parent"} {
		if d.attrs[name] != nil {
			given.set(s.argument(&schemas.Attr{Name: name, Type: &schemas.Type{}}, cty.String))
		}
	}
	chosen, secret := given.send()
	id, byName := chosen.Get(attrID), d.kind.ID(chosen)
	switch {
	case !chosen.Known():
		if id.Shape == schemas.Null {
			id = byName
		}
	case (id.Text == "") == (byName.Text == "") && !s.blind:
		s.fail(d.at, "Set either id or name")
		id = unknown
	default:
		id = schemas.Str(cmp.Or(id.Text, byName.Text))
	}

	why := cause{text: s.address() + ", which is read from the server"}
	found, read := schemas.Value{}, false
	switch {
	case s.blind:
	case id.Shape == schemas.Unknown:
		for _, m := range given.members {
			why = cmp.Or(m.cause, why)
		}
	case s.usesAlias():
		why.text = s.address() + ", which may be read from another server"
	case s.readsLate():
		why.text = s.address() + ", which may be read only during the apply"
	default:
		if found, read = s.stored(d.kind.Ref(id.Text)); read && found.Shape == schemas.Null {
			name := d.kind.Ref(id.Text).String()
			if secret != nil {
				name = "The " + d.kind.Name
			}
			s.fail(d.at, "%s does not exist", name)
			read = false
		}
	}
	o := object{id: idValue(id)}
	for _, attr := range d.kind.Type.Attrs {
		m := member{name: attr.Name}
		switch t := types.AttributeType(attr.Name); {
		case attr.Replaces && id.Shape != schemas.Unknown:
			m.value = received(d.kind.Identity(id.Text).Get(attr.Name), t)
		case read:
			m.value = received(found.Get(attr.Name), t)
		default:
			m.value, m.cause = cty.UnknownVal(t), why
		}
		if attr.Replaces && secret != nil {
			m.value, o.id = m.value.Mark(sensitive), o.id.Mark(sensitive)
		}
		o.members = append(o.members, m)
	}
	return o
}

// readsLate reports whether the data source waits for a resource. Terraform then
// reads it after that resource's change, so what is stored now does not tell.
func (s scope) readsLate() bool {
	for _, attr := range s.decl.attrs {
		for _, t := range attr.Expr.Variables() {
			if d := s.named[t.RootName()+"."+nameAt(t, 1)]; d != nil && d.block == "resource" {
				return true
			}
		}
	}
	return s.waits || s.decl.attrs["depends_on"] != nil
}

// ignored is a block's ignore_changes.
type ignored struct {
	whole []string
	part  string // an attribute of which only a part is ignored
}

func (s scope) ignoredChanges() (out ignored) {
	attr := s.decl.lifecycle["ignore_changes"]
	if attr == nil {
		return out
	}
	if hcl.ExprAsKeyword(attr.Expr) == "all" {
		return ignored{whole: attrNames(s.decl.kind.Type)}
	}
	items, faults := hcl.ExprList(attr.Expr)
	s.addAll(s.address(), faults)
	for _, item := range items {
		t, faults := hcl.RelTraversalForExpr(item)
		// Terraform still takes a name in quotes.
		if quoted, ok := item.(*hclsyntax.TemplateExpr); ok && quoted.IsStringLiteral() {
			text, _ := quoted.Value(nil)
			t, faults = hclsyntax.ParseTraversalAbs([]byte(text.AsString()), item.Range().Filename, item.Range().Start)
		}
		switch name := nameAt(t, 0); {
		case faults.HasErrors():
			s.addAll(s.address(), faults)
		case !typesOf(s.decl.kind).object.HasAttribute(name):
			s.fail(item.Range(), "ignore_changes names %q, which is not an attribute. %s", name, schemas.Suggest(name, attrNames(s.decl.kind.Type)))
		case s.decl.kind.Type.Attr(name) == nil:
		case len(t) > 1:
			out.part = name
		default:
			out.whole = append(out.whole, name)
		}
	}
	return out
}

// keepIgnored gives ignored attributes their stored values, or says why it cannot.
func (s scope) keepIgnored(o *object, ignored ignored) (unchecked string) {
	if ignored.whole == nil && ignored.part == "" {
		return ""
	}
	kind := s.decl.kind
	keep := func(name string, from schemas.Value) {
		o.set(member{name: name, value: received(from.Get(name), typesOf(kind).object.AttributeType(name))})
	}
	// An ignored change of name leaves the resource what it was.
	if old, ok := s.before[s.address()]; ok {
		for _, name := range ignored.whole {
			if kind.Type.Attr(name).Replaces {
				keep(name, kind.Identity(old.ID))
			}
		}
	}
	attributes, _ := o.send()
	id := kind.ID(attributes)
	if id.Shape == schemas.Unknown {
		return ""
	}
	found, _ := s.stored(kind.Ref(id.Text))
	if found.Shape == schemas.Null {
		return ""
	}
	for _, name := range slices.DeleteFunc(slices.Clone(ignored.whole), func(name string) bool { return kind.Type.Attr(name).Replaces }) {
		keep(name, found)
	}
	if ignored.part != "" {
		return fmt.Sprintf("ignore_changes names a part of %s", ignored.part)
	}
	return ""
}
