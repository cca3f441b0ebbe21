package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"io"
	"runtime/debug"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	// pdfMemory is what PDFium may use for one file, and pdfsAtOnce how many files it has open.
	pdfMemory  = 256 << 20
	pdfsAtOnce = 2
	// maxObjects bounds the shapes, images and runs of text on one page. A page of print has a few thousand.
	maxObjects = 200_000
	pdfTime    = 3 * time.Minute
	// renderPixels is the longer side of a rendered page: enough for small print, and about what models take.
	renderPixels = 1600
)

// pageTime is how long opening a file, or one of its pages, may take. A test shortens it.
var pageTime = 20 * time.Second

// engine is PDFium, compiled to WebAssembly. It is not a sync.OnceValues, which
// would link it into every program that imports this package.
var engine struct {
	once sync.Once
	pool pdfium.Pool
	err  error
}

func startEngine() {
	// Compiling leaves hundreds of megabytes of garbage, on top of which the first file would be read.
	defer debug.FreeOSMemory()
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(pdfMemory >> 16).
		WithCloseOnContextDone(true)
	start := func(config wazero.RuntimeConfig) {
		engine.pool, engine.err = webassembly.Init(webassembly.Config{
			Context:  experimental.WithCompilationWorkers(context.Background(), 2),
			MaxTotal: pdfsAtOnce, RuntimeConfig: config, Stdout: io.Discard, Stderr: io.Discard,
			// The default would let PDFium read every file of this machine.
			FSConfig: wazero.NewFSConfig(),
		})
	}
	// Compiling takes seconds. A cache that is read-only, full or damaged costs only those.
	if dir, err := cacheDir("pdfium"); err == nil {
		if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
			if start(config.WithCompilationCache(cache)); engine.err == nil {
				return
			}
		}
	}
	start(config)
}

// turns holds a value for each file that is open.
var turns = make(chan struct{}, pdfsAtOnce)

// pdfFile is a PDF that is open in a sandbox of its own.
type pdfFile struct {
	pdfium.Pdfium
	document       references.FPDF_DOCUMENT
	pages, handles int
	// tagsEntered holds, for each long list of tags, the first that was on the last page read.
	tagsEntered map[string]int
	// watchdog stops the sandbox unless it is reset.
	watchdog *time.Timer
}

// withPDF waits for its turn, and opens a file for use.
func withPDF(ctx context.Context, data []byte, use func(*pdfFile) error) error {
	select {
	case turns <- struct{}{}:
		return useTurn(ctx, data, use)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// errWorn, from a file's user, has the file opened again in a new sandbox, to free the handles on its objects.
var errWorn = errors.New("the sandbox holds too many handles")

// useTurn stops the file when the context ends or it takes too long, and gives the turn back.
func useTurn(ctx context.Context, data []byte, use func(*pdfFile) error) error {
	defer func() { <-turns }()
	if engine.once.Do(startEngine); engine.err != nil {
		return fmt.Errorf("starting the PDF reader: %w", engine.err)
	}
	ctx, stop := withinTime(ctx, pdfTime)
	defer stop()
	for {
		if err := useSandbox(ctx, data, use); !errors.Is(err, errWorn) {
			return err
		}
	}
}

func useSandbox(ctx context.Context, data []byte, use func(*pdfFile) error) error {
	instance, err := engine.pool.GetInstanceWithContext(ctx)
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("starting the PDF reader: %w", err))
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	file := &pdfFile{Pdfium: instance, tagsEntered: map[string]int{}}
	file.watchdog = time.AfterFunc(pageTime, func() { cancel(fail(ErrTooSlow, "one page took over %v", pageTime)) })
	defer file.watchdog.Stop()
	// Dropping the sandbox frees all that is in it, whatever state a file left it in.
	kill := sync.OnceValue(instance.Kill)
	defer context.AfterFunc(ctx, func() { _ = kill() })()
	defer func() { _ = kill() }()

	if err = file.open(data); err == nil {
		err = use(file)
	}
	switch _, refused := errors.AsType[*Error](err); {
	case err == nil || refused || errors.Is(err, errWorn):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
		return fail(ErrEncrypted, "save a copy without the password")
	case errors.Is(err, pdferrors.ErrFormat):
		return fail(ErrDamaged, "it is not a whole PDF file")
	}
	return fail(ErrDamaged, "a page cannot be read, or needs over %d MB of memory", pdfMemory>>20)
}

func (f *pdfFile) open(data []byte) error {
	opened, err := f.OpenDocument(&requests.OpenDocument{File: &data})
	if err != nil {
		return err
	}
	count, err := f.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return err
	}
	if f.document, f.pages = opened.Document, count.PageCount; f.pages > MaxPages {
		return errTooManyPages(f.pages)
	}
	return nil
}

// page names a page, from 1, and gives it its time.
func (f *pdfFile) page(number int) requests.Page {
	f.watchdog.Reset(pageTime)
	return requests.Page{ByIndex: &requests.PageByIndex{Document: f.document, Index: number - 1}}
}

// Render draws pages of a PDF, numbered from 1, as JPEG images for a model that can see. Its errors are those of Read.
func Render(ctx context.Context, name string, data []byte, pages ...int) ([][]byte, error) {
	var images [][]byte
	err := withPDF(ctx, data, func(f *pdfFile) error {
		for _, number := range pages {
			if number < 1 || number > f.pages {
				return fail(ErrDamaged, "it has no page %d", number)
			}
			drawn, err := f.RenderPageInPixels(&requests.RenderPageInPixels{
				Page: f.page(number), Width: renderPixels, Height: renderPixels, RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
			})
			if err != nil {
				return err
			}
			var image bytes.Buffer
			err = jpeg.Encode(&image, drawn.Result.RenderedImage, &jpeg.Options{Quality: 85})
			if drawn.Cleanup(); err != nil {
				return err
			}
			images = append(images, image.Bytes())
		}
		return nil
	})
	if err != nil {
		return nil, named(ctx, name, err)
	}
	return images, nil
}
