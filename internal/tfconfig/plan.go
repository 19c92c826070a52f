package tfconfig

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lakeform.local/lakeform/schemas"
)

// plan is the part of `terraform show -json` that matters here.
type plan struct {
	FormatVersion string     `json:"format_version"`
	PlannedValues *struct{}  `json:"planned_values"`
	Changes       []change   `json:"resource_changes"`
	Deferred      []struct{} `json:"deferred_changes"`
	Errored       bool       `json:"errored"`
	Complete      *bool      `json:"complete"`
	Configuration struct {
		Providers map[string]struct {
			Alias       string    `json:"alias"`
			Module      string    `json:"module_address"`
			Expressions *struct{} `json:"expressions"`
		} `json:"provider_config"`
		Root plannedModule `json:"root_module"`
	} `json:"configuration"`
}

type plannedModule struct {
	Resources []struct {
		Address  string `json:"address"`
		Provider string `json:"provider_config_key"`
	} `json:"resources"`
	Calls map[string]struct {
		Module plannedModule `json:"module"`
	} `json:"module_calls"`
}

// change keeps its values as text, since other providers' may be of any depth.
type change struct {
	Address string `json:"address"`
	Mode    string `json:"mode"`
	Type    string `json:"type"`
	Change  struct {
		Actions      []string       `json:"actions"`
		Before       jsontext.Value `json:"before"`
		After        jsontext.Value `json:"after"`
		Unknown      jsontext.Value `json:"after_unknown"`
		Sensitive    jsontext.Value `json:"after_sensitive"`
		WasSensitive jsontext.Value `json:"before_sensitive"`
		Importing    *struct{}      `json:"importing"`
	} `json:"change"`
}

func readPlan(path string) (*plan, error) {
	const howTo = "Run `terraform plan -out=tfplan && terraform show -json tfplan > plan.json`, and check plan.json"
	if ext := filepath.Ext(strings.TrimSuffix(path, ".json")); ext == ".tf" || ext == ".tofu" {
		return nil, fmt.Errorf("%s is only a part of a configuration. Name its directory, %s", path, filepath.Dir(path))
	}
	src, err := readFile(path, MaxPlanBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, withoutPath(err))
	}
	if bytes.HasPrefix(src, []byte("PK\x03\x04")) {
		return nil, fmt.Errorf("%s is a binary plan. Run `terraform show -json %[1]s > plan.json`, and check plan.json", path)
	}
	// PowerShell's > writes UTF-16.
	var p plan
	err = json.UnmarshalRead(transform.NewReader(bytes.NewReader(src), unicode.BOMOverride(transform.Nop)), &p, jsontext.AllowDuplicateNames(true))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is not the JSON of a plan, or is cut short. %s", path, howTo)
	case p.PlannedValues == nil && p.Changes == nil && !p.Errored:
		return nil, fmt.Errorf("%s is a state or other JSON, not a plan. %s", path, howTo)
	case !strings.HasPrefix(p.FormatVersion, "1.") && !strings.HasPrefix(p.FormatVersion, "0."):
		return nil, fmt.Errorf("%s is a plan of format %q, which this lakeform does not know. Check the directory instead", path, p.FormatVersion)
	}
	return &p, nil
}

func loadPlan(path string) (*Config, error) {
	p, err := readPlan(path)
	if err != nil {
		return nil, err
	}
	c, file := &Config{}, Place{File: filepath.ToSlash(filepath.Clean(path))}
	if p.Errored {
		c.Diagnostics = append(c.Diagnostics, Diagnostic{Place: file, Message: "The plan failed, so it lacks some changes. Mend what `terraform plan` reported, and plan again."})
	} else if p.Complete != nil && !*p.Complete || len(p.Deferred) > 0 {
		c.Gaps = append(c.Gaps, Gap{Place: file, Reason: "the plan is incomplete, as after -target or with deferred changes"})
	}
	blocks, aliased := blocksIn(filepath.Dir(path)), map[string]bool{}
	p.findAliased(&p.Configuration.Root, "", aliased)

	var prior []*Resource
	deleted := map[*Resource]bool{}
	for _, ch := range p.Changes {
		kind := kindOf(ch.Mode, ch.Type)
		if kind == nil {
			if ch.Mode == "managed" && strings.HasPrefix(ch.Type, typePrefix) {
				c.Gaps = append(c.Gaps, Gap{Address: ch.Address, Kind: strings.TrimPrefix(ch.Type, typePrefix), Place: file, Reason: "this lakeform does not know its kind"})
			}
			continue
		}
		block := blockOf(ch.Address)
		r := &Resource{Address: ch.Address, Place: file, aliased: aliased[block]}
		if d := blocks(block); d != nil {
			r.Place, r.places = placeAt(d.at), d.attributePlaces()
		}
		was, err := ch.read(kind, r)
		if err != nil {
			return nil, fmt.Errorf("%s has a malformed change of %s. Run `terraform show -json` again", path, ch.Address)
		}
		if r.Attributes.Shape != schemas.Null {
			c.Resources = append(c.Resources, r)
		}
		if was.ID != "" && !r.Imported && !r.aliased {
			old := &Resource{Address: r.Address, Ref: kind.Ref(was.ID), Place: r.Place, Sensitive: ch.wasSensitive()}
			prior, deleted[old] = append(prior, old), slices.Contains(ch.Change.Actions, "delete")
		}
	}
	c.finish()
	c.compare(prior, func(r *Resource) bool { return !deleted[r] })
	return c, nil
}

// read fills in what the resource will be, if anything, and returns what it was.
func (ch *change) read(kind *schemas.Kind, r *Resource) (was recorded, err error) {
	decode := func(src jsontext.Value, into any) {
		if len(src) > 0 && err == nil {
			err = json.Unmarshal(src, into)
		}
	}
	var after, unknowns, secrets schemas.Value
	decode(ch.Change.Before, &was)
	decode(ch.Change.After, &after)
	decode(ch.Change.Unknown, &unknowns)
	decode(ch.Change.Sensitive, &secrets)
	r.Imported = ch.Change.Importing != nil || was.unmanaged()
	if after.Shape == schemas.Null || slices.Equal(ch.Change.Actions, []string{"forget"}) {
		return was, err
	}
	r.Attributes = planned(kind.Type, after, unknowns)
	r.Ref = kind.Ref(kind.ID(r.Attributes).Text)
	if r.aliased {
		r.Unchecked = aliasReason
	}
	for _, f := range r.Attributes.Fields {
		if !f.Value.Known() {
			r.Unchecked = cmp.Or(r.Unchecked, f.Name+" is known only after apply")
		}
		if holdsTrue(secrets.Get(f.Name)) || secrets.Text == "true" {
			r.Sensitive = append(r.Sensitive, f.Name)
		}
	}
	return was, err
}

func (ch *change) wasSensitive() (names []string) {
	var secrets schemas.Value
	_ = json.Unmarshal(ch.Change.WasSensitive, &secrets) // it may be absent
	for _, f := range secrets.Fields {
		if holdsTrue(f.Value) {
			names = append(names, f.Name)
		}
	}
	return names
}

func holdsTrue(v schemas.Value) bool {
	return v.Text == "true" || slices.ContainsFunc(v.Items, holdsTrue) ||
		slices.ContainsFunc(v.Fields, func(f schemas.Field) bool { return holdsTrue(f.Value) })
}

// planned joins a value with its mask of unknowns, and leaves out null and computed attributes.
func planned(t *schemas.Type, v, unknowns schemas.Value) schemas.Value {
	var fields []schemas.Field
	switch {
	case unknowns.Text == "true" && unknowns.Shape == schemas.Bool:
		return unknown
	case v.Shape != t.Shape || t.Elem == nil && t.Attrs == nil:
		return v
	case t.Shape == schemas.List:
		list := schemas.Value{Shape: schemas.List}
		for i, item := range v.Items {
			var mask schemas.Value
			if i < len(unknowns.Items) {
				mask = unknowns.Items[i]
			}
			list.Items = append(list.Items, planned(t.Elem, item, mask))
		}
		return list
	case t.Elem != nil:
		for _, f := range v.Fields {
			if unknowns.Get(f.Name).Text != "true" {
				fields = append(fields, schemas.Field{Name: f.Name, Value: planned(t.Elem, f.Value, unknowns.Get(f.Name))})
			}
		}
		for _, f := range unknowns.Fields {
			if f.Value.Text == "true" {
				fields = append(fields, schemas.Field{Name: f.Name, Value: unknown})
			}
		}
	}
	for _, attr := range t.Attrs {
		if member := planned(attr.Type, v.Get(attr.Name), unknowns.Get(attr.Name)); member.Shape != schemas.Null {
			fields = append(fields, schemas.Field{Name: attr.Name, Value: member})
		}
	}
	return schemas.Obj(fields...)
}

// findAliased collects the blocks whose provider is not the root's default one.
// A plan does not tell the provider of a block that is gone.
func (p *plan) findAliased(m *plannedModule, prefix string, into map[string]bool) {
	for _, r := range m.Resources {
		if provider := p.Configuration.Providers[r.Provider]; provider.Alias != "" || provider.Module != "" && provider.Expressions != nil {
			into[prefix+r.Address] = true
		}
	}
	for name, call := range m.Calls {
		p.findAliased(&call.Module, prefix+"module."+name+".", into)
	}
}

// blocksIn finds resource blocks by address, as far as the directory can be read.
func blocksIn(dir string) func(block string) *decl {
	e, err := newEvaluator(dir, dir)
	return func(block string) *decl {
		if err != nil {
			return nil
		}
		m, _ := e.readModule(".")
		for m != nil {
			steps := strings.SplitN(block, ".", 3)
			if len(steps) < 3 {
				return m.named[block]
			}
			call := m.named[steps[0]+"."+steps[1]]
			if call == nil {
				break
			}
			source, local := m.sourceDir(call)
			if !local {
				return call
			}
			m, _ = e.readModule(source)
			block = steps[2]
		}
		return nil
	}
}
