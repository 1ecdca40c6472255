//go:build peers

package server_test

import (
	"context"
	"flag"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"indexgate/internal/testkit/peers"
)

var (
	update      = flag.Bool("update", false, "write docs/dashboard.png")
	screenshots = flag.String("screenshots", "", "write a picture of each page in each look to this `folder`")
)

// patience bounds a test that would otherwise hang. It measures nothing.
const patience = 4 * time.Minute

// browser is one tab of Chromium.
type browser struct {
	*testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(peers.Tool(t, "chromium")), chromedp.WSURLReadTimeout(patience)}
	for _, name := range []string{
		"headless", "hide-scrollbars", "disable-gpu", "disable-quic", "no-first-run",
		"disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(name, true))
	}
	options = append(options, chromedp.Flag("no-sandbox", os.Geteuid() == 0))

	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t, ctx}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.must(chromedp.Do(b.ctx, actions...))
}

func (b browser) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// follow clicks something that loads a page, and waits for that page.
func (b browser) follow(selector chromedp.CSS) {
	b.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(selector))
	b.must(err)
}

func (b browser) want(expression, text string) {
	b.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if b.must(err); !strings.Contains(got, text) {
		b.Errorf("%s is %.300q, want %q", expression, got, text)
	}
}

func (b browser) open(r *rig) {
	b.Helper()
	server := httptest.NewServer(r.Handler())
	b.Cleanup(server.Close)
	b.do(chromedp.Navigate(server.URL))
}

func (b browser) signIn(token string) {
	b.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS("#token"), token))
	b.follow("button")
}

func (b browser) look(width int64, scheme string) {
	b.Helper()
	b.do(chromedp.EmulateViewport(width, 700, chromedp.EmulateScale(1.5)))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	b.must(err)
}

func (b browser) save(path string) {
	b.Helper()
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	b.must(err)
	b.must(os.WriteFile(path, picture, 0o600))
}

// fitsEveryLook also shows that the content policy lets the style sheet through.
func (b browser) fitsEveryLook(name string) {
	b.Helper()
	for device, width := range map[string]int64{"phone": 360, "desktop": 1180} {
		for scheme, background := range map[string]string{"light": "rgb(244, 245, 247)", "dark": "rgb(15, 18, 22)"} {
			b.look(width, scheme)
			b.want("getComputedStyle(document.body).backgroundColor", background)
			b.want("document.documentElement.scrollWidth <= innerWidth", "true")
			if *screenshots != "" {
				b.save(filepath.Join(*screenshots, name+"-"+device+"-"+scheme+".png"))
			}
		}
	}
	b.want("performance.getEntriesByType('resource').length + document.images.length === 0", "true")
}

func TestInChromium(t *testing.T) {
	const text = "document.body.innerText"

	t.Run("signing in and out", func(t *testing.T) {
		b := newBrowser(t)
		b.open(busyDay(t))
		b.signIn(webhookToken)
		b.want(text, "not the function's token")
		b.fitsEveryLook("sign-in")

		b.signIn(token)
		b.want(text, "At this pace the budget runs out")
		b.want("document.cookie + location.search === ''", "true")
		b.want("document.querySelector('polyline.forecast').getBoundingClientRect().width > 50", "true")
		b.fitsEveryLook("busy")
		if *update {
			b.look(1180, "light")
			b.save(filepath.Join(peers.Root(), "docs", "dashboard.png"))
		}

		b.follow("header button")
		b.do(chromedp.Reload())
		b.want("document.title", "Sign in")
	})

	t.Run("3,000 indexers", func(t *testing.T) {
		b := newBrowser(t)
		b.open(lockedOut(t, 3000))
		b.signIn(token)
		b.fitsEveryLook("locked-out")
		const rows = "'rows: ' + document.querySelectorAll('#waiting .row').length + '.'"
		b.follow("#waiting .more")
		b.want(rows, "rows: 3000.")
		b.do(chromedp.SendKeys(chromedp.CSS("[name=find]"), "2718"))
		b.follow(".find button")
		b.want(rows, "rows: 1.")
	})

	t.Run("markup and long words", func(t *testing.T) {
		b := newBrowser(t)
		b.open(withMarkup(t))
		b.signIn(token)
		b.want(text, markup)
		b.fitsEveryLook("markup")
	})
}
