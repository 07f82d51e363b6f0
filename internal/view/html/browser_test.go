package html

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// startBrowser runs headless Chromium until the test ends.
func startBrowser(tb testing.TB) context.Context {
	tb.Helper()
	if testing.Short() {
		tb.Skip("a browser is slow to start")
	}
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.DisableGPU,
			chromedp.Env("TZ=UTC"), chromedp.WSURLReadTimeout(2*time.Minute), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
		allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
		browser, _ := chromedp.NewContext(allocator)
		tb.Cleanup(func() {
			_ = chromedp.Cancel(browser) // The allocator kills what does not close.
			stop()
		})
		if err := chromedp.Do(browser); err != nil {
			tb.Fatal(err)
		}
		return browser
	}
	tb.Skip("needs Chromium on the PATH, or its path in $CHROMIUM")
	return nil
}

// tab is an open page. Its test fails if the page logs anything, throws, or requests anything but a page.
type tab struct {
	testing.TB
	ctx context.Context

	mutex      sync.Mutex
	complaints []string
}

// openPage opens a page from a file, as a user would.
func openPage(browser context.Context, tb testing.TB, page []byte) *tab {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "page.html")
	if err := os.WriteFile(path, page, 0o600); err != nil {
		tb.Fatal(err)
	}
	return openFile(browser, tb, path)
}

func openFile(browser context.Context, tb testing.TB, path string) *tab {
	tb.Helper()
	t := &tab{TB: tb}
	limited, release := context.WithTimeout(browser, 3*time.Minute)
	ctx, closeTab := chromedp.NewContext(limited, chromedp.WithListener(t.listen))
	t.ctx = ctx
	tb.Cleanup(func() {
		closeTab()
		release()
		for _, complaint := range t.takeComplaints() {
			tb.Error(complaint)
		}
	})
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	t.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(address.String()))
	return t
}

func (t *tab) listen(event any) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		t.complaints = append(t.complaints, "exception: "+event.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		t.complaints = append(t.complaints, "console."+string(event.Type))
	case *log.EventEntryAdded:
		if event.Entry.Level != "verbose" {
			t.complaints = append(t.complaints, "log: "+event.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if address := event.Request.URL; !strings.HasPrefix(address, "data:") && (event.Type != "Document" || !strings.HasPrefix(address, "file:")) {
			t.complaints = append(t.complaints, "request: "+address)
		}
	}
}

func (t *tab) takeComplaints() []string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	taken := t.complaints
	t.complaints = nil
	return taken
}

func (t *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(t.ctx, actions...); err != nil {
		t.Fatal(err)
	}
}

func (t *tab) press(keys string) { t.Helper(); t.do(chromedp.KeyEvent(keys)) }

// search types a query. The driver inserts the slash even though the page takes its key.
func (t *tab) search(query string) { t.Helper(); t.press("/" + kb.Backspace + query) }

// point returns a place in an element: a fraction of the way across it, and half way down.
func (t *tab) point(selector string, across float64) (x, y float64) {
	t.Helper()
	t.has(selector, "")
	box := evaluate[struct{ X, Y, Width, Height float64 }](t, "document.querySelector(`"+selector+"`).getBoundingClientRect().toJSON()")
	return box.X + box.Width*across, box.Y + box.Height/2
}

func (t *tab) click(selector string) { t.Helper(); t.do(chromedp.MouseClickXY(t.point(selector, 0.5))) }

// evaluate waits for a frame first, in which scrolling and resizing take effect.
func evaluate[T any](t *tab, expression string) T {
	t.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T]("new Promise(requestAnimationFrame).then(() => "+expression+")", chromedp.EvalAwaitPromise))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// has waits for an element that holds a text.
func (t *tab) has(selector, text string) {
	t.Helper()
	all := chromedp.Evaluate[[]string]("[...document.querySelectorAll(`" + selector + "`)].map((element) => element.textContent)")
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		found, err := chromedp.Run(t.ctx, all) // It fails while a link is being followed.
		if len(found) > 0 && strings.Contains(strings.Join(found, "\n"), text) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s has %q (%v), want %q", selector, found, err, text)
		}
	}
}

func (t *tab) count(selector string) int {
	t.Helper()
	return evaluate[int](t, "document.querySelectorAll(`"+selector+"`).length")
}

func (t *tab) wantCount(selector string, want int) {
	t.Helper()
	if got := t.count(selector); got != want {
		t.Fatalf("%d elements match %s, want %d", got, selector, want)
	}
}

func (t *tab) want(condition string) {
	t.Helper()
	if !evaluate[bool](t, condition) {
		t.Fatalf("not true: %s", condition)
	}
}
