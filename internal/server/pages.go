package server

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"indexgate/internal/dashboard"
	"indexgate/internal/names"
	"indexgate/internal/server/auth"
)

// storeFails is the headline when the cookie or the queue cannot be read.
const storeFails = "The function cannot read its store, so it accepts no triggers and starts no runs."

// fromOwnPage refuses a form that a browser posts on behalf of another site. It goes by Sec-Fetch-Site,
// which holds behind a proxy that changes Host, and otherwise compares Origin with Host.
func fromOwnPage(handle func(*Server, *http.Request) (reply, error)) func(*Server, *http.Request) (reply, error) {
	var protection http.CrossOriginProtection
	return func(s *Server, r *http.Request) (reply, error) {
		if err := protection.Check(r); err != nil {
			return reply{}, refuse(http.StatusForbidden, "", "only the dashboard's own pages may send this: %v", err)
		}
		return handle(s, r)
	}
}

// visit finds out who is asking for a page or using a control: by the cookie, or by a bearer token.
func (s *Server) visit(r *http.Request) (dashboard.Visit, auth.Access, error) {
	byCookie, err := s.guard.CookieAccess(r)
	granted, query := max(byCookie, s.guard.BearerAccess(r)), r.URL.Query()
	return dashboard.Visit{
		Endpoint: s.options.Endpoint, Place: dashboard.PlaceOf(query), Done: dashboard.DoneOf(query),
		SignedIn: byCookie != auth.None, Controls: granted == auth.Full,
	}, granted, err
}

// dashboard's overview reads the store and never Azure, so it costs no requests and works in an outage.
func (s *Server) dashboard(r *http.Request) (reply, error) {
	visit, granted, err := s.visit(r)
	switch {
	case err != nil: // The reader may have signed out, so the cause goes only to the log.
		return problemPage(visit, storeFails, withoutCause(err))
	case granted == auth.None && auth.HasBearer(r):
		return reply{}, errUnauthorized
	case granted == auth.None:
		return signInPage(visit.Place, false)
	case visit.Place.Indexer != "":
		return s.indexerPage(r.Context(), visit)
	}
	overview, err := s.options.Queue.Overview(r.Context())
	if err != nil {
		return problemPage(visit, storeFails, err)
	}
	body, err := dashboard.Overview(visit, overview)
	return pageReply(http.StatusOK, body, err)
}

func (s *Server) indexerPage(ctx context.Context, visit dashboard.Visit) (reply, error) {
	dispatcher, err := s.options.Queue.DispatcherHealth(ctx)
	if err != nil {
		return problemPage(visit, storeFails, err)
	}
	indexer, err := s.readIndexer(ctx, visit.Place.Indexer)
	if _, absent := errors.AsType[*names.NotFoundError](err); absent {
		return problemPage(visit, "There is no such indexer.", err)
	} else if err != nil {
		return problemPage(visit, "This indexer cannot be shown.", err)
	}
	body, err := dashboard.Indexer(visit, indexer, dispatcher)
	return pageReply(http.StatusOK, body, err)
}

// control does what a button on the dashboard asks, and leads back to the page that it was on.
func (s *Server) control(r *http.Request) (reply, error) {
	const failed = "That did not work."
	visit, granted, err := s.visit(r)
	if err == nil && granted == auth.None {
		return signInPage(visit.Place, false)
	} else if err == nil {
		err = require(granted, auth.Full)
	}
	if err != nil {
		return problemPage(visit, failed, withoutCause(err))
	}
	form, err := readForm(r, maxBody)
	if err != nil {
		return reply{}, err
	}
	done, err := s.act(r.Context(), dashboard.Action(form.Get("action")), form.Get("indexers"))
	if err != nil {
		return problemPage(visit, failed, err)
	}
	return redirect(done.URL(visit.Place)), nil
}

func (s *Server) act(ctx context.Context, action dashboard.Action, indexers string) (dashboard.Done, error) {
	done := dashboard.Done{Action: action}
	chosen, err := names.ParsePatterns(indexers)
	switch {
	case action == dashboard.Pause || action == dashboard.Resume:
		return done, s.options.Queue.SetPaused(ctx, action == dashboard.Pause)
	case action != dashboard.Retry && action != dashboard.Cancel:
		return done, badField("action", errors.New("it must be pause, resume, retry or cancel"))
	case err != nil:
		return done, badField("indexers", err)
	case len(chosen) == 0:
		return done, badField("indexers", errors.New("name at least one indexer"))
	case action == dashboard.Retry:
		triggers, err := s.options.Queue.Retry(ctx, chosen)
		done.Indexers = len(triggers)
		return done, err
	}
	cancellation, err := s.options.Queue.CancelAll(ctx, chosen)
	done.Indexers = len(cancellation.Indexers)
	return done, err
}

func (s *Server) signIn(r *http.Request) (reply, error) {
	form, err := readForm(r, maxOpenBody)
	if err != nil {
		return reply{}, err
	}
	place, cookie := dashboard.PlaceOf(r.URL.Query()), s.guard.SignIn(r, strings.TrimSpace(form.Get("token")))
	if cookie == nil {
		return signInPage(place, true)
	}
	return withCookie(redirect(place.URL("./")), cookie), nil
}

// signOut leaves the cookie in the browser unless the sign-out is stored, so that it can be tried again.
func (s *Server) signOut(r *http.Request) (reply, error) {
	cookie, err := s.guard.SignOut(r)
	if err != nil {
		return problemPage(dashboard.Visit{Endpoint: s.options.Endpoint, SignedIn: true}, "You are still signed in. Try again.", err)
	}
	return withCookie(redirect("./"), cookie), nil
}

func withCookie(answer reply, cookie *http.Cookie) reply {
	answer.header.Set("Set-Cookie", cookie.String())
	return answer
}

func signInPage(place dashboard.Place, refused bool) (reply, error) {
	body, err := dashboard.SignIn(place, refused)
	return pageReply(http.StatusUnauthorized, body, err)
}

// problemPage shows the cause to the reader, and also returns it for the log.
func problemPage(visit dashboard.Visit, headline string, cause error) (reply, error) {
	problem := problemOf(cause)
	body, err := dashboard.Problem(visit, headline, problem.Detail)
	answer, err := pageReply(problem.Status, body, err)
	return answer, errors.Join(cause, err)
}

func pageReply(status int, body []byte, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	return reply{status, http.Header{
		"Content-Type":            {"text/html; charset=utf-8"},
		"Content-Security-Policy": {dashboard.ContentSecurityPolicy()},
		// With no-referrer a browser would send our own forms with "Origin: null", as if from another site.
		"Referrer-Policy": {"same-origin"},
	}, body}, nil
}

// redirect takes a relative address, since a proxy may add a prefix.
func redirect(location string) reply {
	return reply{status: http.StatusSeeOther, header: http.Header{"Location": {location}}}
}
