package schemas

import (
	"fmt"
	"iter"
	"path"
	"strings"
	"unicode"
)

// Path is an absolute HDFS path in canonical form: no doubled or trailing slash.
type Path string

// Root is the top of a file system. No team or dataset may claim it.
const Root Path = "/"

// A NameNode's own default limit on a segment, and a bound on the whole.
const (
	maxSegmentBytes = 255
	maxPathBytes    = 1024
)

func (Path) format() string { return "an absolute HDFS path, such as `/warehouse/ads`" }

// UnmarshalText checks a path and makes it canonical.
func (p *Path) UnmarshalText(raw []byte) error {
	text := string(raw)
	switch {
	case strings.Contains(text, "://"):
		return mistake("is a URI", "Write the path alone; the placement policy chooses the nameservice")
	case !strings.HasPrefix(text, "/"):
		return mistake("is not an absolute path", "Start it with /")
	case len(text) > maxPathBytes:
		return mistake(fmt.Sprintf("is longer than %d bytes", maxPathBytes), "Shorten it")
	case strings.Trim(text, "/") == "":
		return mistake("is the root of the file system", "Name a directory below it")
	}
	for segment := range strings.SplitSeq(text, "/") {
		if err := checkSegment(segment); err != nil {
			return err
		}
	}
	*p = Path(path.Clean(text))
	return nil
}

func checkSegment(segment string) error {
	switch {
	case segment == "." || segment == "..":
		return mistake("holds "+quote(segment), "Write the directory's own path")
	case segment == ".snapshot" || segment == ".reserved" || segment == ".Trash":
		return mistake("holds "+quote(segment)+", which HDFS reserves", "Choose another name")
	case len(segment) > maxSegmentBytes:
		return mistake(fmt.Sprintf("has a segment longer than %d bytes", maxSegmentBytes), "Shorten it")
	case strings.ContainsAny(segment, `*?[]{}\`):
		return mistake("holds a character that Hadoop reads as a pattern", "Name one directory; all that is below it is included")
	case strings.Contains(segment, ":"):
		return mistake("holds a colon, which HDFS does not allow", "Remove it")
	case strings.TrimSpace(segment) != segment || strings.ContainsFunc(segment, func(r rune) bool { return !unicode.IsPrint(r) }):
		return mistake("holds an invisible character, or a space at the edge of a segment", "Remove it")
	}
	return nil
}

// Prefix is what every path below p starts with.
func (p Path) Prefix() string { return strings.TrimSuffix(string(p), "/") + "/" }

// Holds reports whether other is p or lies below it. /a does not hold /ab.
func (p Path) Holds(other Path) bool {
	return p == other || strings.HasPrefix(string(other), p.Prefix())
}

// Parent is the directory above p. Root's is Root.
func (p Path) Parent() Path { return Path(path.Dir(string(p))) }

// Join appends a relative path.
func (p Path) Join(rest string) Path { return Path(path.Join(string(p), rest)) }

// Upward yields p and then each directory above it, Root last.
func (p Path) Upward() iter.Seq[Path] {
	return func(yield func(Path) bool) {
		for yield(p) && len(p) > 1 {
			p = p[:max(1, strings.LastIndexByte(string(p), '/'))]
		}
	}
}

// overlapping yields the resources that an index files at, above or below p.
func overlapping(w World, index string, p Path) iter.Seq2[Path, *Stored] {
	return func(yield func(Path, *Stored) bool) {
		for above := range p.Upward() {
			for found := range w.Marked(index, string(above)) {
				if !yield(above, found) {
					return
				}
			}
		}
		for below, found := range w.MarkedUnder(index, p.Prefix()) {
			if !yield(Path(below), found) {
				return
			}
		}
	}
}
