package yarn

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"lakeform.local/lakeform/internal/hadoop/site"
)

const (
	prefix = "yarn.scheduler.capacity."
	root   = "root"

	keyQueues     = "queues"
	keyCapacity   = "capacity"
	keyState      = "state"
	keyOrdering   = "ordering-policy"
	keySubmit     = "acl_submit_applications"
	keyAdminister = "acl_administer_queue"

	stopped, running = "STOPPED", "RUNNING"
	nobody, everyone = " ", "*"
)

// settings is what lakeform needs of the ResourceManager's own configuration.
type settings struct {
	at                     time.Time
	started                int64 // when the ResourceManager did
	hasWeights, checksACLs bool
}

// cluster is one version of the scheduler's stored configuration. It never changes.
type cluster struct {
	settings
	version string
	conf    map[string]string
	// children has an entry for each queue, by path.
	children map[string][]string
	// mixed has the parents whose children's capacities differ in form, as YARN 3.4 can be set to allow.
	mixed map[string]bool
}

func newCluster(version string, conf map[string]string, own settings) (*cluster, error) {
	c := &cluster{settings: own, version: version, conf: conf, children: map[string][]string{}, mixed: map[string]bool{}}
	for todo := []string{root}; len(todo) > 0; todo = todo[1:] {
		var children []string
		forms := map[form]bool{}
		for _, name := range site.Split(c.get(todo[0], keyQueues)) {
			children = append(children, todo[0]+"."+name)
			if capacity := c.get(todo[0]+"."+name, keyCapacity); capacity != "" {
				forms[parseShare(capacity).form] = true
			}
		}
		if len(forms) > 1 {
			c.mixed[todo[0]] = true
		}
		c.children[todo[0]], todo = children, append(todo, children...)
	}
	// To believe such a reply would make every queue look deleted.
	if len(c.children[root]) == 0 {
		return nil, errors.New("its stored configuration has no queues under root")
	}
	return c, nil
}

func (c *cluster) get(path, key string) string { return c.conf[prefix+path+"."+key] }

func (c *cluster) has(path string) bool {
	_, ok := c.children[path]
	return ok
}

func (c *cluster) isLeaf(path string) bool { return c.has(path) && len(c.children[path]) == 0 }

// createsQueues reports whether YARN makes children of the queue by itself.
func (c *cluster) createsQueues(path string) bool {
	return c.get(path, "auto-create-child-queue.enabled") == "true" || c.get(path, "auto-queue-creation-v2.enabled") == "true"
}

// implied is what YARN takes for a key that a leaf lacks. Such a value is not
// written, since each key slows every later mutation.
var implied = map[string]string{keySubmit: nobody, keyAdminister: nobody, keyOrdering: "fifo"}

// field reads a key in the spelling that lakeform writes, so that another
// spelling of the same value is not drift.
func (c *cluster) field(path, key string) string {
	value := cmp.Or(c.get(path, key), implied[key])
	switch key {
	case keySubmit, keyAdminister:
		if users, groups, _ := strings.Cut(value, " "); strings.TrimSpace(groups) == "" {
			return acl(site.Split(users))
		}
	case keyCapacity, "maximum-capacity":
		if share := parseShare(value); share.form != absolute {
			return share.String()
		}
	case keyState:
		return strings.ToUpper(value)
	}
	return value
}

func acl(users []string) string {
	if len(users) == 0 {
		return nobody
	}
	slices.Sort(users)
	return strings.Join(slices.Compact(users), ",")
}

// openKeys lists root's ACLs that admit everyone, as they do when unset.
func (c *cluster) openKeys() (keys []string) {
	for _, key := range []string{keySubmit, keyAdminister} {
		if value := c.get(root, key); value == "" || strings.TrimSpace(value) == everyone {
			keys = append(keys, key)
		}
	}
	return keys
}

// mapping returns a rule of queue-mappings that sends applications to the queue, or "".
func (c *cluster) mapping(path string) string {
	for _, rule := range site.Split(c.conf[prefix+"queue-mappings"]) {
		if target := strings.TrimSpace(rule[strings.LastIndexByte(rule, ':')+1:]); strings.HasSuffix("."+path, "."+target) {
			return rule
		}
	}
	return ""
}

func parentOf(path string) string { return path[:strings.LastIndexByte(path, '.')] }

func nameOf(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

func idOf(path string) string { return strings.TrimPrefix(strings.TrimPrefix(path, root), ".") }

// form is how a capacity is written. Siblings must agree on it.
type form int

const (
	absolute form = iota // resources, or anything else that lakeform does not write
	weight
	percent
)

type share struct {
	form   form
	amount float64
}

func parseShare(text string) share {
	number, isWeight := strings.CutSuffix(strings.TrimSpace(text), "w")
	amount, err := strconv.ParseFloat(number, 64)
	switch {
	case err != nil:
		return share{}
	case isWeight:
		return share{weight, amount}
	}
	return share{percent, amount}
}

// String keeps the precision of YARN's floats.
func (s share) String() string {
	text := strconv.FormatFloat(s.amount, 'f', -1, 32)
	if s.form == weight {
		return text + "w"
	}
	return text
}
