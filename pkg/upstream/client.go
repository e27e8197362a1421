// Package upstream turns an operation and its arguments into an HTTP request, sends it, and reads the reply.
package upstream

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modernloop/v2-mcp/pkg/apierror"
	"github.com/modernloop/v2-mcp/pkg/auth"
	"github.com/modernloop/v2-mcp/pkg/origin"
)

const (
	// BaseURLVariable is the environment variable behind [Options.BaseURL], which errors name.
	BaseURLVariable = "V2_API_BASE_URL"
	// DefaultBaseURL is where a local broker listens.
	DefaultBaseURL = "http://localhost:10001"
	// DefaultTimeout is a little over the broker's own 30 s, so that its 504 reaches the caller.
	DefaultTimeout = 35 * time.Second
	// MaxReply is the most bytes of a reply that are read, after decompression.
	MaxReply = 16 << 20

	// After these idle times a kept connection is not trusted. It may have died unnoticed while Lambda
	// froze the process; net/http goes by the wall clock, which runs on. A read can be sent again,
	// so it takes the chance for longer.
	idleForWrite = time.Second
	idleForRead  = 90 * time.Second
	// quietForPing is when an HTTP/2 connection is tested. One that died in silence would fail every later read.
	quietForPing = 10 * time.Second

	userAgent = "v2-mcp"
)

// Options configures a [Client].
type Options struct {
	// BaseURL gives the host of every request. A path in it replaces the document's. The default is [DefaultBaseURL].
	BaseURL string
	// AllowHTTP permits plain HTTP to hosts other than this machine.
	AllowHTTP bool
	// Token is sent to the API, in the way that the document asks for. If nil, nothing is.
	Token *auth.Keyring
	// Hide holds a further secret to keep out of results, such as the key that clients send.
	Hide *auth.Keyring
	// Timeout bounds a call from start to last byte. The default is [DefaultTimeout].
	Timeout time.Duration
	// TLS replaces the default TLS configuration, to trust a private authority for instance.
	TLS *tls.Config
}

// A Client calls one API. It is safe for concurrent use.
type Client struct {
	options Options
	base    *url.URL
	// reads and writes keep connections. single never does, and so net/http never repeats a request on it.
	reads, writes, single *http.Transport
}

// New returns a client, or an error if the base URL is not safe to send a key to.
func New(options Options) (*Client, error) {
	base, err := origin.ParseBase(cmp.Or(options.BaseURL, DefaultBaseURL), options.AllowHTTP)
	if err != nil {
		return nil, fmt.Errorf("%s %w", BaseURLVariable, err)
	}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	transport := func(idle time.Duration) *http.Transport {
		return &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: options.TLS.Clone(),
			DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext, TLSHandshakeTimeout: 10 * time.Second,
			DisableKeepAlives: idle == 0, MaxIdleConnsPerHost: 128, IdleConnTimeout: idle, MaxResponseHeaderBytes: 1 << 20,
		}
	}
	c := &Client{options: options, base: base, reads: transport(idleForRead), writes: transport(idleForWrite), single: transport(0)}
	// Only reads use HTTP/2, on which Go 1.26 sends any request again after a stream's protocol error.
	c.reads.ForceAttemptHTTP2 = true
	c.reads.HTTP2 = &http.HTTP2Config{SendPingTimeout: quietForPing, PingTimeout: quietForPing}
	return c, nil
}

// Close drops the connections that the client keeps.
func (c *Client) Close() {
	c.reads.CloseIdleConnections()
	c.writes.CloseIdleConnections()
}

// Send makes the call, adding the headers in trace. A reply of any status is no error. An error is
// an [apierror.Error] and, after a write, says whether the write may have been applied.
func (c *Client) Send(ctx context.Context, r *Request, trace http.Header) (*Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	token, err := c.token(ctx)
	if err != nil {
		return nil, err
	}
	a := attempt{request: r, token: token, trace: trace, secrets: c.secrets()}
	response, err := a.send(ctx, c.transport(r))
	if err != nil && !r.op.Write && a.reused.Load() && ctx.Err() == nil {
		c.reads.CloseIdleConnections() // Its neighbours are as old.
		response, err = a.send(ctx, c.single)
	}
	if err != nil {
		return nil, c.failure(ctx, &a, nil, err)
	}
	defer response.Body.Close()
	reply, err := read(response, a.secrets)
	if err != nil {
		return nil, c.failure(ctx, &a, response, err)
	}
	return reply, nil
}

func (c *Client) transport(r *Request) *http.Transport {
	if !r.op.Write {
		return c.reads
	}
	// When a kept connection fails, net/http sends these again unasked.
	repeatable := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions ||
		r.Method == http.MethodTrace || r.Method == "QUERY" || r.Header["Idempotency-Key"] != nil || r.Header["X-Idempotency-Key"] != nil
	if repeatable {
		return c.single
	}
	return c.writes
}

// An attempt sends one request and notes what became of it.
type attempt struct {
	request *Request
	token   string
	trace   http.Header
	secrets []string

	connected, reused atomic.Bool
}

func (a *attempt) send(ctx context.Context, transport *http.Transport) (*http.Response, error) {
	out := a.request.outgoing(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { a.reused.Store(false) },
		GotConn: func(info httptrace.GotConnInfo) {
			a.connected.Store(true)
			a.reused.Store(info.Reused)
		},
	}))
	a.sign(out)
	return (&http.Client{Transport: transport, CheckRedirect: a.redirect}).Do(out)
}

// sign gives a request to our own origin its headers, trace context and credential.
func (a *attempt) sign(out *http.Request) {
	out.Header = make(http.Header, len(a.trace)+len(a.request.Header)+1)
	maps.Copy(out.Header, a.trace)
	maps.Copy(out.Header, a.request.Header)
	authorize(out, a.request.input.Credential, a.token)
}

// quotation finds what net/http quotes from a bad reply. That may be a piece of a secret, which redaction would not know.
var quotation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

// failure explains an error from sending or, if there is a response, from reading it.
func (c *Client) failure(ctx context.Context, a *attempt, response *http.Response, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // The URL may hold the token.
	}
	var failure *apierror.Error
	var advice string // for a read
	switch {
	case errors.Is(err, errTooLarge):
		failure = TooLarge(MaxReply)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		failure = apierror.New(apierror.RequestTimeout, "The API did not finish answering in time.")
		advice = " Try again later, or ask for less."
	case ctx.Err() != nil:
		failure = apierror.New(apierror.RequestCanceled, "The call was canceled.")
	case !a.connected.Load():
		failure = apierror.New(apierror.UpstreamUnreachable,
			"Cannot connect to %s: %v. Check that the API is up and that %s names it.", c.base.Host, err, BaseURLVariable)
	default:
		failure = apierror.New(apierror.UpstreamError, "The API gave no complete reply: %s.", quotation().ReplaceAllString(err.Error(), `"…"`))
		advice = " Try again later."
	}
	if response != nil {
		failure.Status = response.StatusCode
	}
	switch {
	case !a.request.op.Write:
		failure.Message += advice
	case !a.connected.Load():
		failure.Message += " Nothing was sent."
	case failure.Status/100 == 2:
		failure.Message += WriteSucceeded
	default:
		failure.Message += WriteUncertain
	}
	failure.Message = auth.RedactText(failure.Message, a.secrets...)
	return failure
}

// What an error adds about a write, so that a model does not simply try again.
const (
	WriteSucceeded = " The write itself succeeded, so do not send it again."
	WriteUncertain = " The write may have been applied, so check before sending it again."
)

// TooLarge returns the error for a reply past the given limit.
func TooLarge(limit int) *apierror.Error {
	return apierror.New(apierror.ResponseTooLarge,
		"The reply, once unpacked and formatted, is larger than the limit of %.0f MiB. Ask for less: a smaller page, a narrower filter or fewer fields.",
		float64(limit)/(1<<20))
}
