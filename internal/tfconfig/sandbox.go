package tfconfig

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var errOutside = errors.New("it leads outside the repository's files")

// sandbox keeps a configuration from reading the machine that checks it, since
// what it reads can end up in a public comment. It admits the git work tree
// without .git or, outside one, the directories of the modules.
type sandbox struct {
	dirs    []string
	tree    bool
	refused bool // a function has asked for something else
}

func newSandbox(dir string) *sandbox {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return &sandbox{dirs: []string{dir}, tree: true}
		}
		if dir == filepath.Dir(dir) {
			return &sandbox{}
		}
	}
}

func (s *sandbox) admit(moduleDir string) {
	if !s.tree {
		s.dirs = append(s.dirs, moduleDir)
	}
}

// realPath follows the symbolic links in as much of an absolute path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return filepath.Clean(resolved)
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

func below(dir, path string) (string, bool) {
	name, err := filepath.Rel(dir, path)
	return name, err == nil && filepath.IsLocal(name)
}

// locate splits a real path into an admitted directory and a name in it.
func (s *sandbox) locate(path string) (dir, name string, ok bool) {
	for _, dir := range s.dirs {
		if name, ok := below(dir, path); ok {
			isGit := func(step string) bool { return strings.EqualFold(step, ".git") }
			return dir, name, !slices.ContainsFunc(strings.Split(name, string(filepath.Separator)), isGit)
		}
	}
	return "", "", false
}

// escapes reports whether a real path lies outside the work tree, if there is one.
func (s *sandbox) escapes(path string) bool {
	_, _, ok := s.locate(path)
	return s.tree && !ok
}

// with calls f on an admitted path. The root stops links that realPath could not follow.
func (s *sandbox) with(path string, f func(root fs.FS, name string, info fs.FileInfo) error) error {
	dir, name, ok := s.locate(realPath(path))
	if !ok {
		return errOutside
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err != nil {
		return errOutside
	}
	return f(root.FS(), filepath.ToSlash(name), info)
}

var errIrregular = errors.New("it is not a regular file")

func (s *sandbox) read(path string, limit int64) (src []byte, err error) {
	err = s.with(path, func(root fs.FS, name string, info fs.FileInfo) error {
		if !info.Mode().IsRegular() {
			return errIrregular
		}
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		src, err = readAll(file, limit)
		return err
	})
	return src, err
}

// source reads a file of Terraform's own. Outside a work tree it may be a link to anywhere.
func (s *sandbox) source(path string, limit int64) ([]byte, error) {
	if s.tree {
		return s.read(path, limit)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errIrregular
	}
	return readFile(path, limit)
}

func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAll(file, limit)
}

// withoutPath drops the machine's own path from an error.
func withoutPath(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}
