package rm

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// Mutation is one atomic change of the scheduler's configuration. YARN removes,
// adds and updates, in that order. An empty value unsets its key.
type Mutation struct {
	Remove      []string
	Add, Update []QueueChange
	// Global sets keys by their full names, after all else.
	Global map[string]string
}

// QueueChange sets keys of one queue, named without the queue's prefix.
type QueueChange struct {
	Path string
	Keys map[string]string
}

// Empty reports whether the mutation changes nothing.
func (m Mutation) Empty() bool { return len(m.Remove)+len(m.Add)+len(m.Update)+len(m.Global) == 0 }

type entryJSON struct {
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
}

// YARN takes a plain map in place of this too, answers 200, and does nothing.
type entriesJSON struct {
	Entry []entryJSON `json:"entry,omitempty"`
}

func entries(keys map[string]string) (out entriesJSON) {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		out.Entry = append(out.Entry, entryJSON{key, keys[key]})
	}
	return out
}

type queueJSON struct {
	Name   string      `json:"queue-name"`
	Params entriesJSON `json:"params"`
}

func queuesJSON(changes []QueueChange) []queueJSON {
	queues := make([]queueJSON, len(changes))
	for i, change := range changes {
		queues[i] = queueJSON{change.Path, entries(change.Keys)}
	}
	return queues
}

func (c *Client) mutate(ctx context.Context, method, path string, m Mutation) error {
	if c.readOnly {
		return ErrReadOnly
	}
	body, err := json.Marshal(struct {
		Remove []string    `json:"remove-queue,omitempty"`
		Add    []queueJSON `json:"add-queue,omitempty"`
		Update []queueJSON `json:"update-queue,omitempty"`
		Global entriesJSON `json:"global-updates,omitempty"`
	}{m.Remove, queuesJSON(m.Add), queuesJSON(m.Update), entries(m.Global)})
	if err == nil {
		_, err = c.call(ctx, method, path, nil, body)
	}
	return err
}

// Validate is the dry run of Apply. A rejection is an Error with status 400.
func (c *Client) Validate(ctx context.Context, m Mutation) error {
	return c.mutate(ctx, http.MethodPost, "scheduler-conf/validate", m)
}

// Apply makes the change. Call Validate first: YARN can refuse a mutation
// after it has put part of it into effect.
func (c *Client) Apply(ctx context.Context, m Mutation) error {
	return c.mutate(ctx, http.MethodPut, "scheduler-conf", m)
}

// Conf reads the stored configuration, by full key.
func (c *Client) Conf(ctx context.Context) (map[string]string, error) {
	reply, err := get[struct {
		Property []struct {
			Name  string `json:"name"`
			Value string `json:"value"`
		} `json:"property"`
	}](ctx, c, "scheduler-conf", nil)
	conf := make(map[string]string, len(reply.Property))
	for _, p := range reply.Property {
		conf[p.Name] = p.Value
	}
	return conf, err
}

// ConfVersion rises with each accepted mutation.
func (c *Client) ConfVersion(ctx context.Context) (string, error) {
	// It is the first call of a pass, and cheap, so it is what finds a hung server.
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	reply, err := get[struct {
		VersionID string `json:"versionID"`
	}](ctx, c, "scheduler-conf/version", nil)
	return reply.VersionID, err
}
