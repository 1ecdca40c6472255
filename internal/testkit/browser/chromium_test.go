//go:build peers

package browser

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"indexgate/internal/testkit/peers"
)

var screenshots = flag.String("screenshots", "", "write a picture of each page in each look to this `folder`")

// patience bounds a test that would otherwise hang. It measures nothing.
const patience = 4 * time.Minute

const pollEvery = 50 * time.Millisecond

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

// shows checks the text of the first element that the selector finds.
func (b browser) shows(selector string, texts ...string) {
	b.Helper()
	for _, text := range texts {
		b.want(fmt.Sprintf("document.querySelector(%q)?.innerText", selector), text)
	}
}

// lacks checks that the selector finds nothing.
func (b browser) lacks(selector string) {
	b.Helper()
	b.want(fmt.Sprintf("document.querySelector(%q)?.outerHTML ?? 'no such element'", selector), "no such element")
}

// await waits for an expression to become true.
func (b browser) await(expression string) {
	b.Helper()
	for {
		done, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if err != nil {
			b.Fatalf("waiting for %s: %v", expression, err)
		} else if done {
			return
		}
		time.Sleep(pollEvery)
	}
}

func (b browser) run(statements string) {
	b.Helper()
	b.want("(() => { "+statements+"; return 'done' })()", "done")
}

func (b browser) signIn(address, token string) {
	b.Helper()
	b.do(chromedp.Navigate(address), chromedp.SendKeys(chromedp.CSS("#token"), token))
	b.follow("button")
}

const phone, desktop = 360, 1180

// look sets the window. Its height is what a small phone's browser leaves for the page.
func (b browser) look(width int64, scheme string) {
	b.Helper()
	b.do(chromedp.EmulateViewport(width, 600, chromedp.EmulateScale(1.5)))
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

// fitsEveryLook also shows that the content policy lets the style sheet through. It ends on a phone.
func (b browser) fitsEveryLook(name string) {
	b.Helper()
	for _, width := range []int64{desktop, phone} {
		for scheme, background := range map[string]string{"light": "rgb(244, 245, 247)", "dark": "rgb(15, 18, 22)"} {
			b.look(width, scheme)
			b.want("getComputedStyle(document.body).backgroundColor", background)
			b.want("document.documentElement.scrollWidth <= innerWidth", "true")
			b.want("[...document.querySelectorAll('#headline, #summary')].every(e => e.getBoundingClientRect().bottom + scrollY <= innerHeight)", "true")
			if *screenshots != "" {
				b.save(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)))
			}
		}
	}
	b.want("performance.getEntriesByType('resource').every(r => r.name.startsWith(location.origin)) && document.images.length === 0", "true")
}

// cookies is the Cookie header that the browser would send to the open page.
func (b browser) cookies() string {
	b.Helper()
	result, err := chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{})
	b.must(err)
	var pairs []string
	for _, cookie := range result.Cookies {
		pairs = append(pairs, cookie.Name+"="+cookie.Value)
	}
	return strings.Join(pairs, "; ")
}
