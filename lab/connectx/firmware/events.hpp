// Event queues and completion queues.
#pragma once

#include "firmware/nic.hpp"

enum Event {
  kCompletion,
  kCqError = 4,
  kPortChange = 9,
  kCommandDone,
  kInvalidRequest = 0x10,
  kAccessError,
  kLastWqe = 0x13,
  kSrqLimit,
};
using EventData = std::array<u32, 7>;

void post_event(Nic& nic, unsigned type, unsigned subtype, const EventData& data);
/// The data of an event about a CQ, a QP or an SRQ.
inline EventData about(u32 number) { return {0, 0, 0, 0, 0, 0, number}; }

enum CqeKind { kSent, kReceivedWrite, kReceivedSend, kReceivedImmediate, kSendFailed = 13, kReceiveFailed };
using Cqe = std::array<u8, 64>;

Cqe make_cqe(CqeKind kind, u32 wqe_index, u32 size);
void post_completion(Nic& nic, u32 cq_number, Cqe cqe, bool solicited);

/// Arming doorbells overwrite each other. But software also writes each request to the doorbell record, and never reads
/// it there. So the firmware leaves this value in the record, and takes any other for a request.
inline constexpr u32 kNotArmed = ~0U;

/// Whether it raised an event for an armed CQ.
bool poll_completions(Nic& nic);
