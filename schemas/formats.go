package schemas

import (
	"regexp"
	"strings"
	"unicode"
)

// Name is the name of a resource or of a label. It is safe in a URL, a file
// name and a command line.
type Name string

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_./-]*$`)

const maxNameBytes = 128

func (Name) format() string { return "letters, digits, `_`, `-` and `.`" }

// UnmarshalText checks a name.
func (n *Name) UnmarshalText(text []byte) error {
	if len(text) > maxNameBytes || !namePattern.Match(text) || strings.Contains(string(text), "/") {
		return mistake("is not a valid name", "Use up to 128 letters, digits, '_', '-' and '.', starting with a letter, a digit or '_'")
	}
	*n = Name(text)
	return nil
}

// LabelKey is a Name that may also hold slashes, as in example.com/owner.
type LabelKey string

func (LabelKey) format() string { return "letters, digits, `_`, `-`, `.` and `/`" }

// UnmarshalText checks a label's key.
func (k *LabelKey) UnmarshalText(text []byte) error {
	if len(text) > maxNameBytes || !namePattern.Match(text) {
		return mistake("is not a valid key", "Use up to 128 letters, digits, '_', '-', '.' and '/'")
	}
	*k = LabelKey(text)
	return nil
}

// Subject is whoever a token stands for: a person or a pipeline.
type Subject string

func (Subject) format() string { return "a token's subject" }

// UnmarshalText checks a subject.
func (s *Subject) UnmarshalText(text []byte) error {
	odd := func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r) || r == ',' || r == unicode.ReplacementChar
	}
	if len(text) == 0 || len(text) > 255 || strings.ContainsFunc(string(text), odd) {
		return mistake("is not one subject", "Write one name of up to 255 bytes, without spaces or commas")
	}
	*s = Subject(text)
	return nil
}

// HadoopUser is a user's short name. YARN splits an ACL at commas and spaces,
// reads * as everyone and expands ${…}, so none of those can be part of one.
type HadoopUser string

var hadoopUserPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]{0,127}$`)

func (HadoopUser) format() string { return "a Hadoop short user name" }

// UnmarshalText checks a user name.
func (u *HadoopUser) UnmarshalText(text []byte) error {
	if !hadoopUserPattern.Match(text) {
		return mistake("is not one Hadoop user name",
			"Write one short name, without a realm: a letter or '_', then letters, digits, '_', '-' and '.'")
	}
	*u = HadoopUser(text)
	return nil
}
