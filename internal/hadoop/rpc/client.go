// Package rpc speaks Hadoop's protobuf RPC (version 9) with simple authentication.
package rpc

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	dialTimeout = 3 * time.Second
	callTimeout = 30 * time.Second
	// Hadoop's own default limit on a reply.
	maxReplyBytes = 128 << 20
	idleConns     = 16
	// The call id of the frame that opens a connection.
	contextCallID = -3
)

// RemoteError is an exception that the server threw.
type RemoteError struct{ Class, Message string }

func (e *RemoteError) Error() string {
	message, _, _ := strings.Cut(e.Message, "\n") // the rest is a stack trace
	return e.Class[strings.LastIndexAny(e.Class, ".$")+1:] + ": " + message
}

// Threw reports whether err is a Java exception with one of these simple names.
func Threw(err error, names ...string) bool {
	if remote, ok := errors.AsType[*RemoteError](err); ok {
		for _, name := range names {
			if strings.HasSuffix(remote.Class, "."+name) {
				return true
			}
		}
	}
	return false
}

// Refused reports whether the server judged the call, so that repeating it
// would not help. Any other error is an outage.
func Refused(err error) bool {
	_, remote := errors.AsType[*RemoteError](err)
	return remote && !Threw(err, "StandbyException", "RetriableException", "SafeModeException", "ObserverRetryOnActiveException")
}

// Client calls one service, which may have several addresses of which one is
// active. Every call must be safe to repeat. It is safe for concurrent use.
type Client struct {
	protocol, user string
	id             [16]byte
	calls          atomic.Int32
	servers        []server
	active         atomic.Int32
}

type server struct {
	addr string
	idle chan *conn
}

type conn struct {
	net.Conn
	in *bufio.Reader
}

// New makes a client. It connects on the first call.
func New(protocol, user string, addrs ...string) *Client {
	c := &Client{protocol: protocol, user: user}
	rand.Read(c.id[:])
	for _, addr := range addrs {
		c.servers = append(c.servers, server{addr: addr, idle: make(chan *conn, idleConns)})
	}
	return c
}

// Call sends one request to the active server.
func (c *Client) Call(ctx context.Context, method string, request Message) (reply Message, err error) {
	// One id for all attempts lets a NameNode's retry cache know a repeat.
	id := c.calls.Add(1) & (1<<31 - 1)
	frame := c.frame(id, Message{}.Text(1, method).Text(2, c.protocol).Uint(3, 1), request)
	first := int(c.active.Load())
	for i := range c.servers {
		at := (first + i) % len(c.servers)
		if reply, err = c.callServer(ctx, c.servers[at], frame); err == nil || Refused(err) {
			c.active.Store(int32(at))
			return reply, err
		}
	}
	return nil, err
}

func (c *Client) callServer(ctx context.Context, s server, frame []byte) (Message, error) {
	for {
		var cn *conn
		reused := true
		select {
		case cn = <-s.idle:
		default:
			var err error
			if cn, err = c.dial(ctx, s.addr); err != nil {
				return nil, err
			}
			reused = false
		}
		reply, reusable, err := cn.exchange(ctx, frame)
		if reusable {
			select {
			case s.idle <- cn:
				return reply, err
			default:
			}
		}
		_ = cn.Close()
		// The server closes connections that have been idle for a while.
		timeout, _ := errors.AsType[net.Error](err)
		if err == nil || reusable || !reused || (timeout != nil && timeout.Timeout()) {
			return reply, err
		}
	}
}

func (c *Client) dial(ctx context.Context, addr string) (*conn, error) {
	raw, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	hello := c.frame(contextCallID, Message{}.Sub(2, Message{}.Text(1, c.user)).Text(3, c.protocol))
	if _, err := raw.Write(append([]byte("hrpc\x09\x00\x00"), hello...)); err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	return &conn{Conn: raw, in: bufio.NewReader(raw)}, nil
}

func (c *Client) frame(id int32, parts ...Message) []byte {
	header := Message{}.Uint(1, 2).Uint(2, 0).Uint(3, protowire.EncodeZigZag(int64(id))).
		Sub(4, c.id[:]).Sub(7, Message{}.Text(1, "lakeform"))
	frame := protowire.AppendBytes(make([]byte, 4, 256), header)
	for _, part := range parts {
		frame = protowire.AppendBytes(frame, part)
	}
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame
}

func (cn *conn) exchange(ctx context.Context, frame []byte) (reply Message, reusable bool, err error) {
	if err := cn.SetDeadline(time.Now().Add(callTimeout)); err != nil {
		return nil, false, err
	}
	stop := context.AfterFunc(ctx, func() { _ = cn.SetDeadline(time.Unix(1, 0)) })
	defer func() { reusable = stop() && reusable }()
	if _, err := cn.Write(frame); err != nil {
		return nil, false, err
	}
	var length [4]byte
	if _, err := io.ReadFull(cn.in, length[:]); err != nil {
		return nil, false, fmt.Errorf("%s gave no reply: %w", cn.RemoteAddr(), err)
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > maxReplyBytes {
		return nil, false, fmt.Errorf("%s does not speak Hadoop RPC", cn.RemoteAddr())
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(cn.in, body); err != nil {
		return nil, false, err
	}
	raw, n := protowire.ConsumeBytes(body)
	if n < 0 {
		return nil, false, protowire.ParseError(n)
	}
	const success, fatal = 0, 2
	if header := Message(raw); header.GetUint(2) != success {
		return nil, header.GetUint(2) != fatal, &RemoteError{Class: header.GetText(4), Message: header.GetText(5)}
	}
	if reply, n = protowire.ConsumeBytes(body[n:]); n < 0 {
		return nil, false, protowire.ParseError(n)
	}
	return reply, true, nil
}
