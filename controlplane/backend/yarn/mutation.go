package yarn

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/internal/hadoop/rm"
)

// mutation gathers the steps, parents first, into one change.
func (c *cluster) mutation(steps []*backend.Step) (m rm.Mutation) {
	for _, step := range steps {
		switch change := (rm.QueueChange{Path: step.Key, Keys: maps.Clone(step.Set)}); {
		case !step.Writes():
		case step.End == backend.Remove:
			m.Remove = append(m.Remove, step.Key)
		case step.Create:
			maps.DeleteFunc(change.Keys, func(key, value string) bool { return value == implied[key] && c.get(step.Key, key) == "" })
			// A key left over from an earlier queue of this name would apply to it.
			if c.get(step.Key, keyState) != "" {
				change.Keys[keyState] = ""
			}
			m.Add = append(m.Add, change)
		default:
			m.Update = append(m.Update, change)
		}
	}
	// A removal needs its parent's list of queues, which a shorter path's can erase.
	slices.SortStableFunc(m.Remove, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	if len(m.Remove) > 0 {
		m.Global = c.resend(m)
	}
	return m
}

// resend lists the keys of other queues that a mutation's removals would
// erase. YARN erases by the unescaped regex .*PATH\..* so that removing
// root.e.x also takes the keys of root.e_x.
func (c *cluster) resend(m rm.Mutation) map[string]string {
	removed, after := map[string]bool{}, map[string]string{}
	children := map[string][]string{}
	siblings := func(path string) []string {
		if _, ok := children[parentOf(path)]; !ok {
			children[parentOf(path)] = slices.Clone(c.children[parentOf(path)])
		}
		return children[parentOf(path)]
	}
	for _, path := range m.Remove {
		removed[path] = true
		children[parentOf(path)] = slices.DeleteFunc(siblings(path), func(sibling string) bool { return sibling == path })
	}
	for _, added := range m.Add {
		children[parentOf(added.Path)] = append(siblings(added.Path), added.Path)
	}
	for parent, paths := range children {
		names := make([]string, len(paths))
		for i, path := range paths {
			names[i] = nameOf(path)
		}
		after[prefix+parent+"."+keyQueues] = strings.Join(names, ",")
	}
	for _, change := range slices.Concat(m.Add, m.Update) {
		for key, value := range change.Keys {
			after[prefix+change.Path+"."+key] = value
		}
	}

	resend := map[string]string{}
	keep := func(key string) {
		if value, changed := after[key]; !changed {
			resend[key] = c.conf[key]
		} else if value != "" {
			resend[key] = value
		}
	}
	var surviving []string
	for key := range c.conf {
		if !removed[c.queueOf(key)] {
			surviving = append(surviving, key)
		}
	}
	for _, path := range m.Remove {
		erases, name := regexp.MustCompile(path+`\.`), nameOf(path)+"."
		for _, key := range surviving {
			if strings.Contains(key, name) && erases.MatchString(key) {
				keep(key)
			}
		}
		// A parent that loses its last child loses this too, even if it gains another.
		if parent := parentOf(path); len(children[parent]) > 0 && c.get(parent, keyOrdering) != "" {
			keep(prefix + parent + "." + keyOrdering)
		}
	}
	return resend
}

// queueOf returns the innermost queue under whose prefix a key lies, or "".
func (c *cluster) queueOf(key string) string {
	for path := strings.TrimPrefix(key, prefix); strings.Contains(path, "."); {
		if path = parentOf(path); c.has(path) {
			return path
		}
	}
	return ""
}
