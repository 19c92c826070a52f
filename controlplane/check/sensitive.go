package check

import (
	"cmp"
	"slices"
	"strings"

	"lakeform.local/lakeform/internal/tfconfig"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

const hidden = "(sensitive)"

// masking takes every sensitive value out of a text. A message about one
// resource may quote another's.
func masking(config *tfconfig.Config) *strings.Replacer {
	var secrets []string
	var collect func(schemas.Value)
	collect = func(v schemas.Value) {
		if v.Text != "" && v.Shape != schemas.Bool {
			secrets = append(secrets, v.Text)
		}
		for _, item := range v.Items {
			collect(item)
		}
		for _, field := range v.Fields {
			collect(field.Value)
		}
	}
	for _, r := range slices.Concat(config.Resources, config.Earlier) {
		for _, attribute := range r.Sensitive {
			collect(r.Attributes.Get(attribute))
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // one may start another
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, hidden)
	}
	return strings.NewReplacer(pairs...)
}

func (c *checker) finding(r *tfconfig.Resource, v schemas.Verdict) Finding {
	if v.Value != "" && slices.Contains(r.Sensitive, schemas.RootOf(v.Attribute)) {
		v.Value = hidden
	}
	v.Message, v.Fix = c.mask.Replace(v.Message), c.mask.Replace(v.Fix)
	return Finding{Where: where(r.At(v.Attribute), r.Address), Level: v.Level, Rule: v.Rule, Kind: v.Kind, ID: v.ID, Attribute: v.Attribute, Message: v.Sentence()}
}

// maskEffects covers what an owner's policy may have quoted.
func (c *checker) maskEffects(needs []wire.Need) {
	for i := range needs {
		if needs[i].Rule != wire.PromotionRule {
			needs[i].Effect = c.mask.Replace(needs[i].Effect)
		}
	}
}

func edits(r *tfconfig.Resource, before schemas.Value) (all []Edit) {
	if before.Shape == schemas.Null {
		return nil
	}
	for _, name := range schemas.Lookup(r.Ref.Kind).Differences(before, r.Attributes) {
		edit := Edit{name, before.Get(name).String(), r.Attributes.Get(name).String()}
		if slices.Contains(r.Sensitive, name) {
			edit.From, edit.To = hidden, hidden
		}
		all = append(all, edit)
	}
	return all
}
