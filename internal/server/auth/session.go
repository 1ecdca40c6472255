package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"indexgate/internal/store"
)

const (
	cookieName  = "indexgate"
	sessionLife = 12 * time.Hour
)

// session is one signing in. Nothing is stored of it until it is ended early.
type session struct {
	id      string
	expires int64 // in Unix seconds
	access  Access
}

// cookieValue is the session, signed with the token that was shown. It does not give the token away, it
// has that token's access, and it ends when that token is removed from the settings.
func (s session) cookieValue(token string) string {
	claim := strconv.FormatInt(s.expires, 10) + "." + s.id
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("indexgate dashboard session " + claim))
	return claim + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// signedSession returns the session of a genuine cookie that has not expired, or else one with no access.
// It does not read the store, so the session may have been signed out.
func (g *Guard) signedSession(r *http.Request) session {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return session{}
	}
	until, rest, _ := strings.Cut(cookie.Value, ".")
	id, _, _ := strings.Cut(rest, ".")
	expires, err := strconv.ParseInt(until, 10, 64)
	if err != nil || g.clock.Now().Unix() >= expires {
		return session{}
	}
	claimed := session{id: id, expires: expires}
	for _, token := range slices.Concat(g.keys.Full.plain, g.keys.Read.plain) {
		if hmac.Equal([]byte(cookie.Value), []byte(claimed.cookieValue(token))) {
			claimed.access = g.accessOf(token)
		}
	}
	return claimed
}

// CookieAccess returns what the request's cookie opens. Only the dashboard and its controls ask.
func (g *Guard) CookieAccess(r *http.Request) (Access, error) {
	current := g.signedSession(r)
	if current.access == None {
		return None, nil
	}
	ended, err := g.signOuts.Get(r.Context(), "")
	if _, damaged := store.Damaged(err); damaged {
		ended, err = g.updateSignOuts(r.Context(), func(*signOuts) {})
	}
	if err != nil || ended.has(current) {
		return None, err
	}
	return current.access, nil
}

// SignIn returns the cookie of a new session, or nil if the token does not open the dashboard.
func (g *Guard) SignIn(r *http.Request, token string) *http.Cookie {
	if g.accessOf(token) == None {
		return nil
	}
	begun := session{id: rand.Text(), expires: g.clock.Now().Add(sessionLife).Unix()}
	return newCookie(r, begun.cookieValue(token), int(sessionLife.Seconds()))
}

// SignOut ends the request's session on every replica, and returns the cookie that removes it from the browser.
func (g *Guard) SignOut(r *http.Request) (*http.Cookie, error) {
	if current := g.signedSession(r); current.access != None {
		if _, err := g.updateSignOuts(r.Context(), func(o *signOuts) { o.add(current, g.clock.Now()) }); err != nil {
			return nil, fmt.Errorf("sign out: %w", err)
		}
	}
	return newCookie(r, "", -1), nil
}

// newCookie makes the cookie Secure, except on the plain http of a laptop.
func newCookie(r *http.Request, value string, maxAge int) *http.Cookie {
	return &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // so that a link in a chat message opens the page
		Secure:   r.TLS != nil || strings.Contains(strings.ToLower(r.Header.Get("X-Forwarded-Proto")), "https"),
	}
}
