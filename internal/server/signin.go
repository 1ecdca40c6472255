package server

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"indexgate/internal/dashboard"
	"indexgate/internal/store"
)

const (
	cookieName  = "indexgate"
	sessionLife = 12 * time.Hour
	// maxSignOuts bounds the stored list of sessions that were ended early.
	maxSignOuts = 1000
)

// session is one signing in. Nothing is stored of it until it is ended early.
type session struct {
	id      string
	expires int64 // in Unix seconds
	access  access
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
func (s *Server) signedSession(r *http.Request) session {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return session{}
	}
	until, rest, _ := strings.Cut(cookie.Value, ".")
	id, _, _ := strings.Cut(rest, ".")
	expires, err := strconv.ParseInt(until, 10, 64)
	if err != nil || s.options.Clock.Now().Unix() >= expires {
		return session{}
	}
	claimed := session{id: id, expires: expires}
	for _, token := range slices.Concat(s.options.Tokens.plain, s.options.ReadTokens.plain) {
		if hmac.Equal([]byte(cookie.Value), []byte(claimed.cookieValue(token))) {
			claimed.access = s.accessOf(token)
		}
	}
	return claimed
}

// cookieAccess returns what the request's cookie opens. Only the dashboard and its controls ask.
func (s *Server) cookieAccess(r *http.Request) (access, error) {
	current := s.signedSession(r)
	if current.access == none {
		return none, nil
	}
	ended, err := s.signOuts.Get(r.Context(), "")
	if _, damaged := store.Damaged(err); damaged {
		ended, err = s.updateSignOuts(r.Context(), func(*signOuts) {})
	}
	if err != nil || ended.has(current) {
		return none, err
	}
	return current.access, nil
}

// signOuts is the sessions that were ended before their time. It is in the store, so that a copy of
// such a cookie opens nothing on any replica.
type signOuts struct {
	store.Header
	// Sessions maps their ids to when they expire.
	Sessions map[string]int64 `json:"sessions"`
	// Through ends every session that expires by then. It stands in for those that the list has lost.
	Through int64 `json:"through,omitempty"`
}

// Clone implements store.Document.
func (o *signOuts) Clone() *signOuts {
	clone := *o
	clone.Sessions = map[string]int64{}
	maps.Copy(clone.Sessions, o.Sessions)
	return &clone
}

func (o *signOuts) has(s session) bool { return s.expires <= o.Through || o.Sessions[s.id] != 0 }

func (o *signOuts) add(s session, now time.Time) {
	if len(o.Sessions) >= maxSignOuts {
		o.Through = max(o.Through, slices.Min(slices.Collect(maps.Values(o.Sessions))))
	}
	o.Sessions[s.id] = s.expires
	maps.DeleteFunc(o.Sessions, func(_ string, expires int64) bool { return expires <= max(now.Unix(), o.Through) })
}

// updateSignOuts replaces a damaged list with one that ends every session so far.
func (s *Server) updateSignOuts(ctx context.Context, change func(*signOuts)) (*signOuts, error) {
	var through int64
	apply := func(o *signOuts) error {
		o.Through = max(o.Through, through)
		change(o)
		return nil
	}
	ended, err := s.signOuts.Update(ctx, "", apply)
	if s.signOuts.Discard(ctx, err) {
		through = s.options.Clock.Now().Add(sessionLife).Unix()
		return s.signOuts.Update(ctx, "", apply)
	}
	return ended, err
}

func (s *Server) signIn(r *http.Request) (reply, error) {
	form, err := readForm(r, maxOpenBody)
	if err != nil {
		return reply{}, err
	}
	place, token := dashboard.PlaceOf(r.URL.Query()), strings.TrimSpace(form.Get("token"))
	if s.accessOf(token) == none {
		return signInPage(place, true)
	}
	begun := session{id: rand.Text(), expires: s.options.Clock.Now().Add(sessionLife).Unix()}
	return withCookie(redirect(place.URL("./")), r, begun.cookieValue(token), int(sessionLife.Seconds())), nil
}

// signOut leaves the cookie in the browser unless the sign-out is stored, so that it can be tried again.
func (s *Server) signOut(r *http.Request) (reply, error) {
	if current := s.signedSession(r); current.access != none {
		_, err := s.updateSignOuts(r.Context(), func(o *signOuts) { o.add(current, s.options.Clock.Now()) })
		if err != nil {
			visit := dashboard.Visit{Endpoint: s.options.Endpoint, SignedIn: true}
			return problemPage(visit, "You are still signed in. Try again.", fmt.Errorf("sign out: %w", err))
		}
	}
	return withCookie(redirect("./"), r, "", -1), nil
}

func withCookie(answer reply, r *http.Request, value string, maxAge int) reply {
	cookie := http.Cookie{ //nolint:gosec // It is Secure, except on the plain http of a laptop.
		Name: cookieName, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // so that a link in a chat message opens the page
		Secure:   r.TLS != nil || strings.Contains(strings.ToLower(r.Header.Get("X-Forwarded-Proto")), "https"),
	}
	answer.header.Set("Set-Cookie", cookie.String())
	return answer
}
