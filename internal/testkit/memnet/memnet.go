// Package memnet is a network in memory, on which real HTTP servers and clients can run under synctest's clock.
package memnet

import (
	"context"
	"net"
	"sync"
)

// Listener is a [net.Listener] that only its own Dial reaches.
type Listener struct {
	incoming chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

// Listen returns an open listener.
func Listen() *Listener { return &Listener{incoming: make(chan net.Conn), closed: make(chan struct{})} }

// Dial returns once the connection has been accepted. It ignores the network and the address.
func (l *Listener) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.incoming <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Accept implements [net.Listener].
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.incoming:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Close implements [net.Listener].
func (l *Listener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

// Addr implements [net.Listener].
func (*Listener) Addr() net.Addr { return &net.TCPAddr{} }
