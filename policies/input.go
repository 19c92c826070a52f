package policies

import (
	"encoding/json"

	"github.com/open-policy-agent/opa/v1/ast"

	"lakeform.local/lakeform/schemas"
)

// Input is all that a policy sees: one operation, its actor, one hop of
// references, and facts computed in Go. schema.go describes it to Rego.
type Input struct {
	Subject, Role string
	Teams         []string // that list the subject as a member

	Action string // create, update or delete
	Ref    schemas.Ref
	// Team is the owner after the operation. PreviousTeam is "" for a new resource.
	Team, PreviousTeam string
	Before, After      schemas.Value
	Adopts             bool
	Refs               map[string]*schemas.Stored // by attribute
	Facts              []schemas.Field
}

// reference makes each term once, since a team can be large and each of its resources refers to it.
func (s *Session) reference(to *schemas.Stored) *ast.Term {
	known, ok := s.references.Load(to)
	if !ok {
		known = ast.ObjectTerm(item("id", ast.StringTerm(to.ID)), item("team", ast.StringTerm(to.Spec.Owner())), item("attributes", term(to.Attributes)))
		s.references.Store(to, known)
	}
	return known.(*ast.Term)
}

func (s *Session) value(in Input) ast.Value {
	refs := make([][2]*ast.Term, 0, len(in.Refs))
	for attribute, to := range in.Refs {
		refs = append(refs, item(attribute, s.reference(to)))
	}
	items := [][2]*ast.Term{
		item("actor", ast.ObjectTerm(
			item("subject", ast.StringTerm(in.Subject)), item("role", ast.StringTerm(in.Role)), item("teams", term(schemas.Strs(in.Teams))))),
		item("action", ast.StringTerm(in.Action)),
		item("kind", ast.StringTerm(in.Ref.Kind)),
		item("id", ast.StringTerm(in.Ref.ID)),
		item("team", ast.StringTerm(in.Team)),
		item("adopts", ast.InternedTerm(in.Adopts)),
		item("refs", ast.ObjectTerm(refs...)),
		item("facts", term(schemas.Value{Shape: schemas.Object, Fields: in.Facts})),
	}
	if in.PreviousTeam != "" {
		items = append(items, item("previous_team", ast.StringTerm(in.PreviousTeam)))
	}
	if in.Before.Shape != schemas.Null {
		items = append(items, item("before", term(in.Before)))
	}
	if in.After.Shape != schemas.Null {
		items = append(items, item("after", term(in.After)))
	}
	return ast.NewObject(items...)
}

func item(key string, value *ast.Term) [2]*ast.Term { return ast.Item(ast.InternedTerm(key), value) }

func term(v schemas.Value) *ast.Term {
	switch v.Shape {
	case schemas.String:
		return ast.StringTerm(v.Text)
	case schemas.Number:
		return ast.NumberTerm(json.Number(v.Text))
	case schemas.Bool:
		return ast.InternedTerm(v.Text == "true")
	case schemas.List:
		items := make([]*ast.Term, len(v.Items))
		for i, value := range v.Items {
			items[i] = term(value)
		}
		return ast.ArrayTerm(items...)
	case schemas.Object:
		items := make([][2]*ast.Term, len(v.Fields))
		for i, f := range v.Fields {
			items[i] = item(f.Name, term(f.Value))
		}
		return ast.ObjectTerm(items...)
	default:
		return ast.InternedNullTerm
	}
}
