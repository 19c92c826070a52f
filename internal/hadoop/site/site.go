// Package site reads Hadoop's *-site.xml files.
package site

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// Conf is a set of Hadoop settings.
type Conf map[string]string

type document struct {
	XMLName xml.Name `xml:"configuration"`
	// Entries keeps properties and includes in one list, since the last wins.
	Entries []entry `xml:",any"`
}

type entry struct {
	XMLName xml.Name
	Name    string `xml:"name"`
	Value   string `xml:"value"`
	Final   bool   `xml:"final,omitempty"`
	// A property can be written with attributes too.
	NameAttr  string `xml:"name,attr,omitempty"`
	ValueAttr string `xml:"value,attr,omitempty"`
	Href      string `xml:"href,attr,omitempty"`
}

// Hadoop's own limit on ${…} expansions, used for includes too.
const maxDepth = 20

// Load reads files of a directory in order. A later value overrides an earlier
// one unless that is final. A missing file is skipped, as Hadoop does.
func Load(dir string, files ...string) (Conf, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, err
	}
	conf, final := Conf{}, map[string]bool{}
	for _, file := range files {
		if err := conf.read(filepath.Join(dir, file), final, 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return conf, nil
}

func (c Conf) read(path string, final map[string]bool, depth int) error {
	if depth > maxDepth {
		return errors.New("includes nest too deeply")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	decoder := xml.NewDecoder(file)
	decoder.CharsetReader = charset.NewReaderLabel
	var doc document
	if err := decoder.Decode(&doc); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, e := range doc.Entries {
		switch name := strings.TrimSpace(cmp.Or(e.Name, e.NameAttr)); {
		case e.XMLName.Local == "include":
			included := strings.TrimPrefix(e.Href, "file://")
			if !filepath.IsAbs(included) {
				included = filepath.Join(filepath.Dir(path), included)
			}
			if err := c.read(included, final, depth+1); err != nil {
				return fmt.Errorf("%s includes %s: %s", path, e.Href, err.Error()) // not wrapped: Load must not skip it
			}
		case e.XMLName.Local == "property" && !final[name]:
			c[name], final[name] = strings.TrimSpace(cmp.Or(e.Value, e.ValueAttr)), e.Final
		}
	}
	return nil
}

var variable = regexp.MustCompile(`\$\{[^}$ ]+}`)

// Get returns a setting with ${other.key} and ${env.NAME} expanded, or "".
func (c Conf) Get(key string) string {
	value := c[key]
	for range maxDepth {
		at := variable.FindStringIndex(value)
		if at == nil {
			break
		}
		name := value[at[0]+2 : at[1]-1]
		with, ok := c[name]
		if env, isEnv := strings.CutPrefix(name, "env."); isEnv {
			with, ok = os.LookupEnv(env)
		}
		if !ok {
			break
		}
		value = value[:at[0]] + with + value[at[1]:]
	}
	return value
}

// List returns a comma-separated setting.
func (c Conf) List(key string) []string { return Split(c.Get(key)) }

// Split reads a comma-separated value as Hadoop does: trimmed, without blanks.
func Split(value string) []string {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Write saves the settings as a site file.
func (c Conf) Write(path string) error {
	var doc document
	for _, name := range slices.Sorted(maps.Keys(c)) {
		doc.Entries = append(doc.Entries, entry{XMLName: xml.Name{Local: "property"}, Name: name, Value: c[name]})
	}
	text, err := xml.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
