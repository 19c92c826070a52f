package tfconfig

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"lakeform.local/lakeform/schemas"
)

const aliasReason = "it uses another configuration of the provider, which may name another server"

// object is one instance of a lakeform resource or data source.
type object struct {
	members  []member // those that are not null
	id       cty.Value
	resource *Resource // nil for a data source
}

type member struct {
	name  string
	value cty.Value
	cause cause // if it is not wholly known
}

func (o *object) set(m member) {
	o.members = append(slices.DeleteFunc(o.members, func(old member) bool { return old.name == m.name }), m)
}

// send is the object's attributes as the provider has them, and which are sensitive.
func (o *object) send() (attributes schemas.Value, secret []string) {
	fields := make([]schemas.Field, 0, len(o.members))
	for _, m := range o.members {
		var s sender
		if value := s.value(m.value); value.Shape != schemas.Null {
			if fields = append(fields, schemas.Field{Name: m.name, Value: value}); s.sensitive {
				secret = append(secret, m.name)
			}
		}
	}
	slices.Sort(secret)
	return schemas.Obj(fields...), secret
}

func (o *object) value(kind *schemas.Kind) cty.Value {
	types := typesOf(kind).object.AttributeTypes()
	members := make(map[string]cty.Value, len(types))
	for name, t := range types {
		members[name] = cty.NullVal(t)
	}
	for _, m := range o.members {
		members[m.name] = m.value
	}
	members[attrID], members[attrStatus], members[attrDrift] = o.id, cty.DynamicVal, cty.DynamicVal
	return cty.ObjectVal(members)
}

func (n *node) resourceValue(kind *schemas.Kind) cty.Value {
	if n.value == cty.NilVal {
		values := make([]cty.Value, len(n.objects))
		for i := range n.objects {
			values[i] = n.objects[i].value(kind)
		}
		n.value = n.copies.join(values)
	}
	return n.value
}

func (s scope) resource(n *node) {
	for name, attr := range s.decl.attrs {
		declared := s.decl.kind.Type.Attr(name)
		readOnly := name == attrStatus || name == attrDrift || name == attrID && s.decl.block == "resource"
		if readOnly || s.decl.block == "data" && declared != nil && !declared.Replaces {
			s.fail(attr.NameRange, "%s is computed by the provider and cannot be set", name)
		}
	}
	ignored := s.ignoredChanges()
	if n.copies = s.expand(); len(n.copies.scopes) == 0 {
		s.standIn().object(ignored)
	}
	n.objects = make([]object, len(n.copies.scopes))
	for i, each := range n.copies.scopes {
		n.objects[i] = each.object(ignored)
	}
	n.copies.scopes = nil
}

func (s scope) object(ignored ignored) object {
	s.check("precondition")
	var o object
	if s.decl.block == "data" {
		o = s.dataSource()
	} else {
		o = s.managed(ignored)
	}
	if len(s.decl.conditions) > 0 {
		s.self = o.value(s.decl.kind)
		s.check("postcondition")
	}
	return o
}

func (s scope) usesAlias() bool {
	provider := s.decl.expr("provider")
	return s.aliased || provider != nil && hcl.ExprAsKeyword(provider) != providerName
}

func (s scope) managed(ignored ignored) object {
	d := s.decl
	o := object{members: make([]member, 0, len(d.attrs))}
	for i, attr := range d.kind.Type.Attrs {
		if attr.Required || d.attrs[attr.Name] != nil {
			o.members = append(o.members, s.argument(attr, typesOf(d.kind).given[i]))
		}
	}
	r := &Resource{Address: s.address(), Place: placeAt(d.at), places: d.attributePlaces(), aliased: s.usesAlias()}
	if r.aliased {
		r.Unchecked = aliasReason
	} else if !s.blind {
		r.Unchecked = s.keepIgnored(&o, ignored)
	}
	r.Attributes, r.Sensitive = o.send()
	id := d.kind.ID(r.Attributes)
	o.resource, o.id, r.Ref = r, idValue(id), d.kind.Ref(id.Text)
	for _, m := range o.members {
		if r.Unchecked == "" && !r.Attributes.Get(m.name).Known() {
			r.Unchecked = m.cause.of(m.name)
		}
	}
	return o
}

func idValue(id schemas.Value) cty.Value {
	if id.Shape == schemas.Unknown {
		return cty.UnknownVal(cty.String).RefineNotNull()
	}
	return cty.StringVal(id.Text)
}

// argument evaluates one attribute. A faulty one is unknown.
func (s scope) argument(attr *schemas.Attr, want cty.Type) member {
	faulty := func() member {
		return member{attr.Name, cty.UnknownVal(want.WithoutOptionalAttributesDeep()), cause{text: "an expression that has an error"}}
	}
	expr := s.decl.expr(attr.Name)
	if expr == nil {
		s.fail(s.decl.at, "Missing required argument: %q is not set", attr.Name)
		return faulty()
	}
	given, ok := s.eval(expr)
	if !ok {
		return faulty()
	}
	value, err := convertTo(given, want)
	switch {
	case err != nil:
		s.fail(expr.Range(), "Inappropriate value for %s: %s", attr.Name, detail(err, given.ContainsMarked()))
		return faulty()
	case attr.Required && value.IsNull():
		s.fail(expr.Range(), "Missing required argument: %q is null", attr.Name)
		return faulty()
	case value.HasMark(ephemeral) || !want.IsPrimitiveType() && value.HasMarkDeep(ephemeral):
		s.fail(expr.Range(), "Inappropriate value for %s: it is ephemeral, and would be kept in the state", attr.Name)
		return faulty()
	}
	s.warnOfDropped(given, attr.Type, attr.Name, expr)
	m := member{name: attr.Name, value: value}
	if !s.blind && !value.IsWhollyKnown() {
		m.cause = s.explain(expr, nil)
	}
	return m
}

// warnOfDropped reports the keys of nested objects that Terraform drops without a word.
func (s scope) warnOfDropped(v cty.Value, t *schemas.Type, at string, expr hcl.Expression) {
	if t.Attrs == nil && (t.Elem == nil || t.Elem.Attrs == nil && t.Elem.Elem == nil) || v.IsMarked() || !v.IsKnown() || v.IsNull() {
		return
	}
	for key, element := range v.Elements() {
		if t.Elem != nil {
			inner := at
			if !v.Type().IsSetType() {
				inner += keyText(key)
			}
			s.warnOfDropped(element, t.Elem, inner, expr)
		} else if attr := t.Attr(key.AsString()); attr != nil {
			s.warnOfDropped(element, attr.Type, at+"."+attr.Name, expr)
		} else {
			s.add(Diagnostic{Warning: true, Address: s.address(), Place: placeAt(expr.Range()), Message: fmt.Sprintf(
				"%s.%s is not a known attribute, and Terraform ignores it. %s", at, key.AsString(), schemas.Suggest(key.AsString(), attrNames(t)))})
		}
	}
}

func (s scope) listResources(n *node) {
	if n.copies.gap != "" {
		s.config.Gaps = append(s.config.Gaps, Gap{Address: s.address(), Kind: s.decl.kind.Name, Place: placeAt(s.decl.at), Reason: n.copies.gap})
	}
	for _, o := range n.objects {
		s.config.Resources = append(s.config.Resources, o.resource)
	}
}

// finish refuses duplicates, and puts the findings in the order of the files.
func (c *Config) finish() {
	slices.SortStableFunc(c.Resources, func(a, b *Resource) int { return a.Place.compare(b.Place) })
	c.refuseDuplicates()
	slices.SortStableFunc(c.Gaps, func(a, b Gap) int { return a.Place.compare(b.Place) })
	slices.SortStableFunc(c.Diagnostics, func(a, b Diagnostic) int {
		return cmp.Or(a.Place.compare(b.Place), cmp.Compare(a.Message, b.Message))
	})
}

// refuseDuplicates reports resources that would overwrite each other.
func (c *Config) refuseDuplicates() {
	first := make(map[schemas.Ref]*Resource, len(c.Resources))
	for _, r := range c.Resources {
		switch other := first[r.Ref]; {
		case r.Ref.ID == "" || r.aliased:
		case other == nil:
			first[r.Ref] = r
		default:
			name := r.Ref.String()
			if secret := slices.Concat(r.Sensitive, other.Sensitive); slices.Contains(secret, "name") || slices.Contains(secret, "parent") {
				name = "the same " + r.Ref.Kind
			}
			c.Diagnostics = append(c.Diagnostics, Diagnostic{Address: r.Address, Place: r.Place, Message: fmt.Sprintf(
				"%s and %s (%s) both declare %s.", r.Address, other.Address, other.Place.text(), name)})
		}
	}
}
