package state

import (
	"crypto/sha256"
	"encoding/hex"

	"lakeform.local/lakeform/internal/wire"
)

// Token is a stored token. Its Secret is always empty.
type Token struct {
	wire.Token
	Hash string `json:"hash"`
}

// Hash is what the database holds in place of a token's secret. Secrets are
// random, so a slow hash would add nothing.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Token finds a token by its hash, expired or not, or returns nil.
func (s *Snapshot) Token(hash string) *Token {
	t, _ := s.tokens.Get(&Token{Hash: hash})
	return t
}

// Tokens lists the tokens that have not been revoked.
func (s *Snapshot) Tokens() []*Token { return s.tokens.Items() }
