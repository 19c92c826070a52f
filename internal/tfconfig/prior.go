package tfconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

const stateFile = "terraform.tfstate"

// kindOf is the kind of a managed resource's type, or nil if it is not lakeform's.
func kindOf(mode, resourceType string) *schemas.Kind {
	if name, ours := strings.CutPrefix(resourceType, typePrefix); ours && mode == "managed" {
		return schemas.Lookup(name)
	}
	return nil
}

// recorded is the part of a resource's state that tells what it is.
type recorded struct {
	ID     string `json:"id"`
	Status struct {
		Phase wire.Phase `json:"phase"`
	} `json:"status"`
}

// unmanaged tells that the resource is imported but not yet adopted. Deleting it touches nothing.
func (r recorded) unmanaged() bool { return r.Status.Phase == wire.Unmanaged }

// readState lists the resources in the local state. It is not ok if there is no such file.
func (e *evaluator) readState() (prior []*Resource, ok bool) {
	src, err := e.files.source(filepath.Join(e.dir, stateFile), MaxPlanBytes)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(src) == 0 {
		return nil, false
	}
	if err == nil {
		prior, err = parseState(src)
	}
	if err != nil {
		e.add(Diagnostic{Warning: true, Place: Place{File: e.show(stateFile)}, Message: "Deletions are not checked, since the state cannot be read: " + withoutPath(err).Error()})
	}
	return prior, err == nil
}

func parseState(src []byte) ([]*Resource, error) {
	var state struct {
		Version   int `json:"version"`
		Resources []struct {
			Module    string `json:"module"`
			Mode      string `json:"mode"`
			Type      string `json:"type"`
			Name      string `json:"name"`
			Provider  string `json:"provider"`
			Instances []struct {
				Key        schemas.Value  `json:"index_key"`
				Attributes jsontext.Value `json:"attributes"`
				Sensitive  [][]struct {
					Value jsontext.Value `json:"value"`
				} `json:"sensitive_attributes"`
			} `json:"instances"`
		} `json:"resources"`
	}
	// The decoder's own message could quote a secret.
	errFormat := errors.New("it is not an unencrypted state of version 4")
	if json.Unmarshal(src, &state) != nil || state.Version != 4 {
		return nil, errFormat
	}
	var prior []*Resource
	for _, block := range state.Resources {
		kind := kindOf(block.Mode, block.Type)
		if kind == nil || !strings.HasSuffix(block.Provider, `"]`) { // an alias follows the bracket
			continue
		}
		for _, instance := range block.Instances {
			var was recorded
			if json.Unmarshal(instance.Attributes, &was) != nil {
				return nil, errFormat
			}
			address := strings.TrimPrefix(block.Module+"."+block.Type+"."+block.Name, ".")
			switch instance.Key.Shape {
			case schemas.String:
				address += keyText(cty.StringVal(instance.Key.Text))
			case schemas.Number:
				address += "[" + instance.Key.Text + "]"
			}
			r := &Resource{Address: address, Ref: kind.Ref(was.ID)}
			for _, path := range instance.Sensitive {
				if len(path) > 0 {
					r.Sensitive = append(r.Sensitive, strings.Trim(string(path[0].Value), `"`)) // an attribute's name needs no escapes
				}
			}
			if !was.unmanaged() {
				prior = append(prior, r)
			}
		}
	}
	return prior, nil
}

// readBase lists the resources of the directory as it was before the change.
func (e *evaluator) readBase(options Options) (prior []*Resource, ok bool) {
	base, root, err := open(options.Base, e.shown, options, true)
	if err == nil {
		base.lookup = e.lookup
		base.evaluate(root)
		e.err = base.err
		if i := slices.IndexFunc(base.config.Diagnostics, func(d Diagnostic) bool { return !d.Warning }); i >= 0 {
			err = fmt.Errorf("%s: %s", base.config.Diagnostics[i].Place.text(), base.config.Diagnostics[i].Message)
		}
	}
	if err != nil {
		e.add(Diagnostic{Warning: true, Place: Place{File: e.show(".")}, Message: "Deletions are not checked, since the base version cannot be read: " + err.Error()})
		return nil, false
	}
	e.config.Earlier = append([]*Resource{}, base.config.Resources...)
	for _, r := range base.config.Resources {
		if r.Ref.ID != "" && !r.aliased {
			prior = append(prior, &Resource{Address: r.Address, Ref: r.Ref, Place: r.Place, Sensitive: r.Sensitive})
		}
	}
	return prior, true
}

// compare fills in Prior and Destroyed.
func (c *Config) compare(prior []*Resource, kept func(*Resource) bool) {
	c.HasPrior, c.Prior = true, make(map[schemas.Ref]bool, len(prior))
	// An empty id stands for any of the kind, and an empty kind for any at all.
	stays := make(map[schemas.Ref]bool, len(c.Resources))
	secret := map[schemas.Ref][]string{}
	for _, r := range prior {
		if r.Sensitive != nil {
			secret[r.Ref] = r.Sensitive
		}
	}
	for _, r := range c.Resources {
		if stays[r.Ref] = true; secret[r.Ref] != nil {
			r.Sensitive = wire.Union(r.Sensitive, secret[r.Ref])
		}
	}
	for _, gap := range c.Gaps {
		stays[schemas.Ref{Kind: gap.Kind}] = true
	}
	uncertain := c.Failed() || stays[schemas.Ref{}]
	for _, r := range prior {
		c.Prior[r.Ref] = true
		if !uncertain && !stays[r.Ref] && !stays[schemas.Ref{Kind: r.Ref.Kind}] && !kept(r) {
			c.Destroyed, stays[r.Ref] = append(c.Destroyed, r), true
		}
	}
}
