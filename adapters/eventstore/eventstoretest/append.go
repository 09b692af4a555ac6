package eventstoretest

import (
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// maxAppend is the limit of servers before 25.1.
const maxAppend = 1 << 20

type batch struct {
	stream   string
	first    uint64 // The revision that the first event is to get.
	events   []event
	lastData []byte
}

func (m *member) Append(call streams.Streams_AppendServer) error {
	// Before receiving, so that a client with much to send meets the refusal midway.
	leader, _ := m.leadership.current()
	if err := m.redirect(call, leader); err != nil {
		return err
	}
	b, err := receive(call)
	if err != nil {
		return err
	}
	next, ok := m.store.append(b)
	if !ok {
		return call.SendAndClose(conflict(b.first, next))
	}
	if err := m.lose(call.Context(), b.stream); err != nil {
		return err
	}
	return call.SendAndClose(&streams.AppendResp{Result: &streams.AppendResp_Success_{Success: &streams.AppendResp_Success{
		CurrentRevisionOption: &streams.AppendResp_Success_CurrentRevision{CurrentRevision: next - 1},
		PositionOption:        &streams.AppendResp_Success_NoPosition{NoPosition: &shared.Empty{}},
	}}})
}

func receive(call streams.Streams_AppendServer) (*batch, error) {
	request, err := call.Recv()
	if err != nil {
		return nil, err
	}
	options := request.GetOptions()
	b := &batch{stream: string(options.GetStreamIdentifier().GetStreamName())}
	switch expected := options.GetExpectedStreamRevision().(type) {
	case *streams.AppendReq_Options_NoStream:
	case *streams.AppendReq_Options_Revision:
		b.first = expected.Revision + 1
	default:
		return nil, status.Error(codes.Unimplemented, "the double takes only appends with an exact expected revision")
	}

	created := strconv.FormatInt(time.Now().UnixNano()/100, 10) // The client exits the process if it is missing.
	for size := 0; ; {
		request, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return b, nil
		} else if err != nil {
			return nil, err
		}
		proposed := request.GetProposedMessage()
		if size += len(proposed.GetData()) + len(proposed.GetCustomMetadata()) + 2*len(proposed.GetMetadata()["type"]); size > maxAppend {
			call.SetTrailer(metadata.Pairs("exception", "maximum-append-size-exceeded"))
			return nil, status.Errorf(codes.InvalidArgument, "Maximum Append Size of %d Exceeded.", maxAppend)
		}
		if err := b.add(proposed, created); err != nil {
			return nil, err
		}
	}
}

func (b *batch) add(proposed *streams.AppendReq_ProposedMessage, created string) error {
	id, given := proposed.GetId(), proposed.GetMetadata()
	message, err := proto.Marshal(&streams.ReadResp{Content: &streams.ReadResp_Event{Event: &streams.ReadResp_ReadEvent{
		Event: &streams.ReadResp_ReadEvent_RecordedEvent{
			Id:               id,
			StreamIdentifier: &shared.StreamIdentifier{StreamName: []byte(b.stream)},
			StreamRevision:   b.first + uint64(len(b.events)),
			Metadata:         map[string]string{"type": given["type"], "content-type": given["content-type"], "created": created},
			CustomMetadata:   proposed.GetCustomMetadata(),
			Data:             proposed.GetData(),
		},
		Position: &streams.ReadResp_ReadEvent_NoPosition{NoPosition: &shared.Empty{}},
	}}})
	bits := id.GetStructured()
	b.events = append(b.events, event{eventID{bits.GetMostSignificantBits(), bits.GetLeastSignificantBits(), id.GetString_()}, message})
	b.lastData = proposed.GetData()
	return err
}

func conflict(first, head uint64) *streams.AppendResp {
	wrong := &streams.AppendResp_WrongExpectedVersion{
		CurrentRevisionOption:  &streams.AppendResp_WrongExpectedVersion_CurrentNoStream{CurrentNoStream: &shared.Empty{}},
		ExpectedRevisionOption: &streams.AppendResp_WrongExpectedVersion_ExpectedNoStream{ExpectedNoStream: &shared.Empty{}},
	}
	if head > 0 {
		wrong.CurrentRevisionOption = &streams.AppendResp_WrongExpectedVersion_CurrentRevision{CurrentRevision: head - 1}
	}
	if first > 0 {
		wrong.ExpectedRevisionOption = &streams.AppendResp_WrongExpectedVersion_ExpectedRevision{ExpectedRevision: first - 1}
	}
	return &streams.AppendResp{Result: &streams.AppendResp_WrongExpectedVersion_{WrongExpectedVersion: wrong}}
}
