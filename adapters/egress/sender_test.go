package egress

import (
	"crypto/tls"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

// The receiver runs in this process, so both benchmarks include its cost. Their
// difference is what signing, the guard and the bookkeeping add to a bare POST.

func BenchmarkSend(b *testing.B) {
	s, _ := newSender(b, SenderConfig{})
	w := webhook(serveFast(b))
	w.Event.Data = []byte(strconv.Quote(strings.Repeat("x", 1400)))
	measure(b, func() {
		if o := s.Send(b.Context(), w); !o.Succeeded() {
			b.Error(o.Error)
		}
	})
}

func BenchmarkUnsignedFasthttp(b *testing.B) {
	url, body := serveFast(b), make([]byte, 1500)
	client := &fasthttp.Client{TLSConfig: newTLSConfig(roots), MaxConnsPerHost: 1 << 16}
	measure(b, func() {
		req := fasthttp.AcquireRequest()
		defer fasthttp.ReleaseRequest(req)
		req.Header.SetMethod(fasthttp.MethodPost)
		req.SetRequestURI(url)
		req.SetBodyRaw(body)
		if err := client.DoTimeout(req, nil, time.Minute); err != nil {
			b.Error(err)
		}
	})
}

func serveFast(b *testing.B) string {
	l := listen(b)
	go func() {
		_ = fasthttp.Serve(tls.NewListener(l, serverTLS), func(ctx *fasthttp.RequestCtx) { ctx.SetBodyString("ok") })
	}()
	return "https://" + l.Addr().String()
}

// measure posts 32 at a time, and reports CPU time, which a busy machine distorts least.
func measure(b *testing.B, post func()) {
	cpu := func() int64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	b.ReportAllocs()
	b.SetParallelism(max(1, 32/runtime.GOMAXPROCS(0)))
	b.ResetTimer()
	start := cpu()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			post()
		}
	})
	b.ReportMetric(float64(cpu()-start)/float64(b.N), "cpu-ns/op")
}
