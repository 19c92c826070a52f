package tfconfig

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"golang.org/x/sync/errgroup"
)

// pieceBytes is small enough for a piece's tokens to stay in the processor's cache.
const pieceBytes = 16 << 10

// piece is a run of whole top-level blocks of a file.
type piece struct {
	name   string
	src    []byte
	start  hcl.Pos
	decls  []*decl
	faults hcl.Diagnostics
	broken bool // by a syntax error
}

func (p *piece) parse() {
	body, faults := parseBody(p.src, p.name, p.start)
	if p.faults, p.broken = faults, faults.HasErrors(); !p.broken {
		p.decls, p.faults = decodeFile(body)
	}
}

// split cuts a file before lines that look like the start of a block. A cut in
// a heredoc, a comment or a block leaves a piece that does not parse.
func (p *piece) split() []*piece {
	var pieces []*piece
	src, start := p.src, p.start
	for len(src) > pieceBytes && !strings.HasSuffix(p.name, ".json") {
		cut := blockStart(src, pieceBytes)
		if cut < 0 {
			break
		}
		pieces = append(pieces, &piece{name: p.name, src: src[:cut], start: start})
		start.Line, start.Byte = start.Line+bytes.Count(src[:cut], []byte("\n")), start.Byte+cut
		src = src[cut:]
	}
	return append(pieces, &piece{name: p.name, src: src, start: start})
}

func blockStart(src []byte, from int) int {
	for line := range bytes.Lines(src[from:]) {
		if src[from-1] == '\n' && (bytes.HasPrefix(line, []byte(`resource "`)) || bytes.HasPrefix(line, []byte(`module "`))) {
			return from
		}
		from += len(line)
	}
	return -1
}

// parseFiles parses on every core, even if there is only one large file.
func parseFiles(files []*piece) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	start := func(p *piece) {
		group.Go(func() error {
			p.parse()
			return nil
		})
	}
	pieces := make([][]*piece, len(files))
	for i, file := range files {
		pieces[i] = file.split()
		for _, p := range pieces[i] {
			start(p)
		}
	}
	_ = group.Wait()
	for i, file := range files {
		if len(pieces[i]) > 1 && slices.ContainsFunc(pieces[i], func(p *piece) bool { return p.broken }) {
			start(file)
			continue
		}
		for _, p := range pieces[i] {
			file.decls, file.faults, file.broken = append(file.decls, p.decls...), append(file.faults, p.faults...), p.broken
		}
	}
	_ = group.Wait()
}

// parseBody returns only the first syntax error, since the others mostly follow from it.
func parseBody(src []byte, name string, start hcl.Pos) (hcl.Body, hcl.Diagnostics) {
	top := hcl.Range{Filename: name, Start: start}
	isJSON := strings.HasSuffix(name, ".json")
	var faults hcl.Diagnostics
	switch {
	case bytes.HasPrefix(src, []byte("\xff\xfe")), bytes.HasPrefix(src, []byte("\xfe\xff")), bytes.IndexByte(src[:min(len(src), 2)], 0) >= 0:
		faults = faultAt(top, "The file is saved as UTF-16, which Terraform does not read. Save it as UTF-8")
	case isJSON && bytes.HasPrefix(src, []byte("\xef\xbb\xbf")):
		faults = faultAt(top, "The file starts with a byte order mark, which Terraform does not allow in JSON. Save it as UTF-8 without one")
	case isJSON:
		faults = checkJSON(src, name)
	default:
		faults = checkDepth(src, name, start, hclsyntax.LexConfig)
	}
	if faults != nil {
		return nil, faults
	}
	var file *hcl.File
	if isJSON {
		file, faults = hcljson.Parse(src, name)
	} else {
		file, faults = hclsyntax.ParseConfig(src, name, start)
	}
	if !faults.HasErrors() {
		return file.Body, nil
	}
	return nil, hcl.Diagnostics{slices.MinFunc(faults, func(a, b *hcl.Diagnostic) int { return placeOf(a).Line - placeOf(b).Line })}
}

// checkJSON is checkDepth for JSON, in which each string is a template.
func checkJSON(src []byte, name string) hcl.Diagnostics {
	dec := jsontext.NewDecoder(bytes.NewBuffer(src), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	at := func(offset int64) hcl.Range {
		return hcl.Range{Filename: name, Start: hcl.Pos{Line: 1 + bytes.Count(src[:min(int(offset), len(src))], []byte("\n"))}}
	}
	for {
		before := dec.InputOffset()
		token, err := dec.ReadToken()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return faultAt(at(syntax.ByteOffset), "Invalid JSON: "+syntax.Err.Error())
		}
		switch end := dec.InputOffset(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return faultAt(at(end), "Invalid JSON: "+err.Error())
		case dec.StackDepth() > MaxNesting:
			return faultAt(at(end), "The text "+errNesting.Error())
		case token.Kind() == '"' && end-before > MaxNesting:
			// Some strings, such as a variable's type, are read as expressions.
			for _, lex := range []lexer{hclsyntax.LexTemplate, hclsyntax.LexExpression} {
				if faults := checkDepth([]byte(token.String()), name, hcl.InitialPos, lex); faults != nil {
					return faultAt(at(end), faults[0].Summary)
				}
			}
		}
	}
}

// parseExpression reads an expression that stands outside any file.
func parseExpression(text string, at hcl.Range) (hcl.Expression, hcl.Diagnostics) {
	if faults := checkDepth([]byte(text), at.Filename, at.Start, hclsyntax.LexExpression); faults != nil {
		return nil, faults
	}
	return hclsyntax.ParseExpression([]byte(text), at.Filename, at.Start)
}
