package gate

import (
	"errors"
	"net/http"

	"indexgate/internal/search"
	"indexgate/internal/web"
)

// Denied reports whether err is a failure to sign in, a 401 or a 403. Such an error affects the whole service, and
// retrying will not fix it.
func Denied(err error) bool {
	status := search.StatusOf(err)
	return status == http.StatusUnauthorized || status == http.StatusForbidden || errors.Is(err, search.ErrSignIn)
}

// Rejected reports whether the service itself has turned down one request, and would do so again.
func Rejected(err error) bool {
	status := search.StatusOf(err)
	return status >= http.StatusBadRequest && !web.Retryable(status) && !search.NotFromService(err) && !Denied(err)
}
