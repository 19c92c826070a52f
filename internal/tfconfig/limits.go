package tfconfig

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Limits on what Load reads, set well above real use.
const (
	// MaxFileBytes bounds a configuration, variable or data file.
	MaxFileBytes = 64 << 20
	// MaxPlanBytes bounds a plan or a state file.
	MaxPlanBytes = 1 << 30
	// MaxNesting bounds the depth of brackets, blocks and template directives.
	MaxNesting = 256
	// MaxOperators bounds the operators and indexes of one expression.
	MaxOperators = 20_000
	// MaxModuleDepth bounds modules within modules.
	MaxModuleDepth = 32
	// MaxInstances bounds the instances of resources, data sources and modules together.
	MaxInstances = 200_000
)

var errNesting = fmt.Errorf("is nested deeper than the limit of %d levels", MaxNesting)

// readAll reads a file, unless it is larger than the limit.
func readAll(file fs.File, limit int64) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() <= limit {
		// A pipe has no size.
		buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		if n, err := buf.ReadFrom(io.LimitReader(file, limit+1)); n <= limit {
			return buf.Bytes(), err
		}
	}
	return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
}

// survey measures text without lexing it. Brackets in strings can mislead the
// depth, but no parser recurses more often than there are symbols.
func survey(src []byte) (deepest, symbols int) {
	depth := 0
	for _, c := range src {
		switch c {
		case '(', '[', '{':
			depth++
			symbols++
			deepest = max(deepest, depth)
		case ')', ']', '}':
			depth = max(depth-1, 0)
		case '?', '!', '-', '+', '*', '/', '%', '<', '>', '&', '|':
			symbols++
		}
	}
	return deepest, symbols + bytes.Count(src, []byte("=="))
}

type lexer func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOParen: hclsyntax.TokenCParen, hclsyntax.TokenOBrack: hclsyntax.TokenCBrack, hclsyntax.TokenOBrace: hclsyntax.TokenCBrace,
	hclsyntax.TokenTemplateInterp: hclsyntax.TokenTemplateSeqEnd, hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// checkDepth refuses text on which HCL's parser or evaluator could overflow the
// stack, which Go cannot recover from. It lexes only where survey leaves doubt.
func checkDepth(src []byte, name string, start hcl.Pos, lex lexer) hcl.Diagnostics {
	if deepest, symbols := survey(src); deepest <= MaxNesting && symbols <= MaxOperators {
		return nil
	}
	type level struct {
		closer    hclsyntax.TokenType
		operators int // of the expressions around the bracket
	}
	open, directives, operators := []level{{}}, 0, 0
	tokens, _ := lex(src, name, start)
	for i, token := range tokens {
		switch top := open[len(open)-1]; token.Type {
		case top.closer:
			open, operators = open[:len(open)-1], top.operators
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			operators = top.operators
		case hclsyntax.TokenOBrack:
			operators++
			fallthrough
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrace, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			open = append(open, level{closers[token.Type], operators})
		case hclsyntax.TokenQuestion, hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar,
			hclsyntax.TokenSlash, hclsyntax.TokenPercent, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual,
			hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			operators++
		case hclsyntax.TokenIdent:
			if top.closer == hclsyntax.TokenTemplateSeqEnd && opensDirective(tokens[:i]) {
				switch string(token.Bytes) {
				case "if", "for":
					directives++
				case "endif", "endfor":
					directives = max(directives-1, 0)
				}
			}
		}
		switch {
		case len(open)-1+directives > MaxNesting:
			return faultAt(token.Range, "The text "+errNesting.Error())
		case operators > MaxOperators:
			return faultAt(token.Range, fmt.Sprintf("The expression has more than the limit of %d operators", MaxOperators))
		}
	}
	return nil
}

// opensDirective reports whether the tokens end with the start of %{ … }.
func opensDirective(tokens hclsyntax.Tokens) bool {
	last := len(tokens) - 1
	for tokens[last].Type == hclsyntax.TokenNewline || tokens[last].Type == hclsyntax.TokenComment {
		last--
	}
	return tokens[last].Type == hclsyntax.TokenTemplateControl
}
