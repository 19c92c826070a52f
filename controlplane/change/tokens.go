package change

import (
	"cmp"
	"crypto/rand"
	"slices"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

const tokenKind = "token"

// CreateToken adds a token to the draft. The result holds the only copy of its secret.
func CreateToken(d *state.Draft, by string, request wire.TokenRequest) (wire.Token, []schemas.Verdict) {
	f := schemas.Findings{Ref: schemas.Ref{Kind: tokenKind, ID: request.Subject}}
	var ttl schemas.Duration
	f.Read("subject", request.Subject, new(schemas.Subject))
	f.Read("ttl", cmp.Or(request.TTL, "30d"), &ttl)
	role := cmp.Or(request.Role, wire.Member)
	if !slices.Contains(wire.Roles, string(role)) {
		f.Invalid("role", schemas.Str(string(role)), "is not a role", schemas.Suggest(string(role), wire.Roles))
	}
	if len(f.Verdicts) > 0 {
		return wire.Token{}, f.Verdicts
	}
	secret := "lf_" + rand.Text() + rand.Text()
	stored := &state.Token{Hash: state.Hash(secret)}
	stored.Token = wire.Token{
		ID: stored.Hash[:16], Subject: request.Subject, Role: role, CreatedBy: by,
		ExpiresAt: d.Now.Add(time.Duration(ttl)).UTC().Truncate(time.Millisecond),
	}
	d.Set(state.Record{Token: stored})
	logToken(d, by, wire.Put, stored)
	token := stored.Token
	token.Secret = secret
	return token, nil
}

// RevokeToken removes a token from the draft, and reports whether it was there.
func RevokeToken(d *state.Draft, by, id string) bool {
	for _, token := range d.Tokens() {
		if token.ID == id {
			d.Set(state.Record{Token: token, Gone: true})
			logToken(d, by, wire.Delete, token)
			return true
		}
	}
	return false
}

func logToken(d *state.Draft, by string, op wire.Op, token *state.Token) {
	d.Log(by, op, schemas.Ref{Kind: tokenKind, ID: token.ID}, schemas.Obj().
		With("subject", schemas.Str(token.Subject)).
		With("role", schemas.Str(string(token.Role))).
		With("expires_at", schemas.Str(token.ExpiresAt.Format(time.RFC3339))))
}
