package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/discover"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

const defaultDepth, maxDepth = 3, 10

func (a *API) export(c *call) (err error) {
	filter, id := wire.DriftFilter{Team: c.query("team"), Kind: c.query("kind")}, c.query("id")
	var blocks []wire.Block
	switch revision, observed := c.query("revision"), c.query("observed") == "true"; {
	case revision != "" && observed:
		return problem(http.StatusUnprocessableEntity, "What the clusters had at an earlier revision is not known. Give revision or observed")
	case revision != "":
		// The team may be gone by now.
		if err = a.checkFilter(c, wire.DriftFilter{Kind: filter.Kind}); err == nil {
			blocks, err = a.exportAt(c, revision, filter.Kind, id)
		}
	default:
		if err = a.checkFilter(c, filter); err == nil {
			blocks, err = a.exportNow(c, filter, id, observed)
		}
	}
	if err != nil {
		return err
	}
	blocks = slices.DeleteFunc(blocks, func(b wire.Block) bool { return !filter.Admits(b.Team(), "", "") })
	if id != "" && len(blocks) == 0 {
		return problem(http.StatusNotFound, "There is no "+schemas.Ref{Kind: filter.Kind, ID: id}.String()+map[bool]string{true: " at that revision"}[c.query("revision") != ""])
	}
	wire.SortBlocks(blocks)
	return c.reply(&wire.Export{Blocks: blocks})
}

func (a *API) exportAt(c *call, text, kind, id string) ([]wire.Block, error) {
	revision, err := strconv.ParseInt(text, 10, 64)
	if err != nil || revision < 1 || revision > c.s.Revision {
		return nil, problem(http.StatusUnprocessableEntity, fmt.Sprintf("revision must be a number from 1 to %d", c.s.Revision))
	}
	return a.Store.At(c.Context(), revision, kind, id)
}

func (a *API) exportNow(c *call, filter wire.DriftFilter, id string, observed bool) (blocks []wire.Block, err error) {
	if observed {
		unread, err := a.scan(c, filter)
		if err != nil {
			return nil, err
		}
		for _, unknown := range a.Backends.Report(c.s, filter, unread).Unknown {
			if id == "" || unknown.ID == "" || unknown.ID == id {
				return nil, problem(http.StatusFailedDependency, fmt.Sprintf("What %s has is not known: %s", cmp.Or(unknown.Object, unknown.Backend), unknown.Reason))
			}
		}
	}
	for _, kind := range schemas.Kinds {
		for r := range c.s.List(kind, "") {
			if r.Retiring || !filter.Admits("", r.Kind, "") || id != "" && id != r.ID {
				continue
			}
			block := wire.Block{Kind: r.Kind, ID: r.ID, Attributes: r.Attributes}
			if observed {
				block.Attributes, block.Notes = a.Backends.Observed(c.s, r)
			}
			blocks = append(blocks, block)
		}
	}
	return blocks, nil
}

func (a *API) search(c *call) error {
	var search wire.Search
	if err := c.read(&search, maxResourceBytes); err != nil {
		return err
	}
	f, team := schemas.Findings{Ref: schemas.Ref{Kind: "command", ID: "discover"}}, cmp.Or(search.Team, "unassigned")
	inventory := &backend.Inventory{Depth: *cmp.Or(search.Depth, new(defaultDepth)), Found: map[string]*backend.Found{}}
	if f.Read("team", team, new(schemas.Name)); inventory.Depth < 0 || inventory.Depth > maxDepth {
		f.Invalid("depth", schemas.Num(float64(inventory.Depth)), "is out of range", fmt.Sprintf("Write a number from 0 to %d", maxDepth))
	}
	if len(search.Paths) == 0 {
		search.Paths = []string{string(schemas.Root)}
	}
	for _, text := range search.Paths {
		root := schemas.Root
		if text != string(root) {
			f.Read("path", text, &root)
		}
		inventory.Roots = append(inventory.Roots, root)
	}
	s, err := a.latest(c)
	if err := cmp.Or(err, refusal(f.Verdicts)); err != nil {
		return err
	}
	if len(a.Backends) == 0 {
		return problem(http.StatusFailedDependency, "The server's config has no cluster")
	}
	// With one cluster unread, a queue would seem to be in the others alone.
	for _, b := range a.Backends {
		if err := b.Survey(c.Context(), s, inventory); err != nil {
			return problem(http.StatusFailedDependency, fmt.Sprintf("%s could not be searched: %v", b.Name(), err))
		}
	}
	return c.reply(new(discover.Propose(c.Context(), *a.Decider, s, inventory, team)))
}
