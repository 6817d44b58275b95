// The test bench of every design: AXI-Stream sources, sinks and probes, an AXI-Lite host and a DRAM model.
// It is compiled once, and knows a design only by the four functions below and by the job that
// simulate.py writes. The harness registers all that the bench drives, so each cycle the bench sees the
// settled signals, acts on the handshakes of the coming edge and sets what is driven after that edge.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <deque>
#include <fstream>
#include <iomanip>
#include <iostream>

#include "verilated.h"

void model_open(VerilatedContext*, const char* trace_path);
uint8_t* model_pin(const std::string& name);  // little-endian; scratch space where there is no such pin
void model_cycle();
void model_close();

namespace {
using std::string;
using u64 = uint64_t;

constexpr u64 kResetCycles = 32, kDramLatency = 30, kDramPenalty = 16, kDramOutstanding = 8;
constexpr uint8_t kDecodeError = 3;
u64 now, idle, random_state;
bool stalls;
string fault;  // the first breach of protocol; ends the run

u64 random64() {  // SplitMix64
  u64 z = random_state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}
u64 log_uniform(int octaves) { return 1 + random64() % (u64{2} << random64() % octaves); }
bool hiccup() { return stalls && random64() % 4 == 0; }
void fail(const string& why) { if (fault.empty()) fault = why; }
uint32_t& word(uint8_t* pin) { return *reinterpret_cast<uint32_t*>(pin); }

uint8_t* map_file(const string& path, u64 bytes, bool writable) {
  if (!bytes) return nullptr;
  int file = open(path.c_str(), writable ? O_RDWR : O_RDONLY);
  void* data = mmap(nullptr, bytes, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, file, 0);
  if (data == MAP_FAILED) perror(path.c_str()), exit(1);
  return static_cast<uint8_t*>(data);
}

struct Channel {
  string name;
  uint8_t *valid, *ready;  // as the design sees them now
  u64 count = 0;
  std::vector<uint8_t> held;
  explicit Channel(const string& prefix)
      : name(prefix), valid(model_pin(prefix + "valid")), ready(model_pin(prefix + "ready")) {}
  bool fires() { return *valid && *ready && (++count, idle = 0, true); }
  // AXI's rule: what is offered stays, unchanged, until it is taken.
  void check_hold(const uint8_t* data, size_t bytes, uint8_t tag) {
    if (!held.empty() && (!*valid || held[bytes] != tag || memcmp(held.data(), data, bytes)))
      fail(name + "valid fell or its payload changed while it waited for ready, which AXI forbids");
    held.clear();
    if (*valid && !*ready) held.assign(data, data + bytes), held.push_back(tag);
  }
};

// Stalls come in phases of a few beats: perhaps a long pause, then short stalls at some rate. Pauses grow
// with the stream's own pace, so that they back up a slow stream too, yet take only a seventh of a long run.
struct Staller {
  u64 phase_end = 0, pause = 0, paused = 0, eighths = 0;
  bool stall(u64 beats) {
    if (!stalls) return false;
    if (beats >= phase_end) {
      eighths = std::array<u64, 8>{0, 0, 1, 1, 2, 4, 4, 6}[random64() % 8];
      phase_end = beats + log_uniform(beats < 64 ? 3 : 8) * (!eighths && beats > 4096 ? 32 : 1);
      u64 running = now - paused, allowance = std::max<int64_t>(16, 2048 + running / 6 - paused);
      if (random64() % 4 == 0) pause = std::min(allowance, log_uniform(9) * (1 + running / (beats + 8)));
    }
    if (pause) return --pause, ++paused, true;
    return eighths && random64() % 8 < eighths;
  }
};

struct Stream : Channel {
  enum Role { kSource, kSink, kProbe } role;
  u64 bits, bytes, total, first = 0;
  uint8_t *data, *last, *drive, *beats = nullptr, *lasts = nullptr;
  std::ofstream record;  // per beat: the cycle, tlast, tdata
  Staller staller;

  Stream(Role role, const string& name, u64 bits, u64 total, const string& path)
      : Channel(name + "_t"), role(role), bits(bits), bytes((bits + 7) / 8), total(total) {
    string prefix = (role == kSource ? "next_" : "") + name;
    data = model_pin(prefix + "_tdata"), last = model_pin(prefix + "_tlast");
    drive = model_pin("next_" + name + (role == kSource ? "_tvalid" : "_tready"));
    if (role == kSource) beats = map_file(path, total * (bytes + 1), false), lasts = beats + total * bytes;
    else if (!path.empty()) record.open(path, std::ios::binary);
  }
  void send(bool enabled) {
    if (fires() && count == 1) first = now;
    if (*valid && !*ready) return;
    bool wants = enabled && count < total;
    *drive = wants && !staller.stall(count);
    if (wants) idle = 0;  // the bench's own stalls are no deadlock
    if (*drive) memcpy(data, beats + count * bytes, bytes), *last = lasts[count];
    else if (stalls) data[random64() % bytes] = random64(), *last = random64() & 1;  // junk while not valid
    if (bits % 8) data[bytes - 1] &= (1 << bits % 8) - 1;
  }
  void receive() {
    if (fires() && record.is_open())
      record.write(reinterpret_cast<char*>(&now), 8).put(*last).write(reinterpret_cast<char*>(data), bytes);
    if (role == kProbe) return;
    check_hold(data, bytes, *last);
    if (count > total) fail(name + "valid offered more than the " + std::to_string(total) + " beats expected");
    if (*valid) idle = 0;
    // Ready may wait for valid, and does so through a pause, so that the pause holds a beat back.
    *drive = (*valid || !staller.pause) && !staller.stall(count);
  }
};

struct Host {  // AXI-Lite, one operation at a time
  struct Operation { string kind; u64 address, mask, value; };
  std::vector<Operation> program;
  size_t step = 0;
  bool busy = false, need_address = false, need_data = false;
  u64 waited = 0;
  Channel aw{"s_axil_aw"}, w{"s_axil_w"}, b{"s_axil_b"}, ar{"s_axil_ar"}, r{"s_axil_r"};
  static uint8_t* next(const char* name) { return model_pin(string("next_s_axil_") + name); }
  uint8_t *awvalid = next("awvalid"), *awaddr = next("awaddr"), *wvalid = next("wvalid"), *wdata = next("wdata"),
          *wstrb = next("wstrb"), *bready = next("bready"), *arvalid = next("arvalid"), *araddr = next("araddr"),
          *rready = next("rready"), *rdata = model_pin("s_axil_rdata"), *rresp = model_pin("s_axil_rresp"),
          *bresp = model_pin("s_axil_bresp"), *irq = model_pin("irq");

  bool at(const char* kind) { return step < program.size() && program[step].kind == kind; }
  void advance() { ++step, busy = false, waited = idle = 0; }
  static void offer(Channel& channel, uint8_t* valid, bool& needed) {
    if (*channel.valid && *channel.ready) needed = *valid = false;
    else if (needed && !hiccup()) *valid = true;
  }
  void tick(std::ostream& report) {
    const Operation& op = program[step];
    if (op.kind == "wait") { idle = 0; if (++waited >= op.value) advance(); return; }
    if (op.kind == "interrupt") {
      if (*irq) report << "interrupt " << now << '\n', advance();
      return;
    }
    bool writes = op.kind == "write";
    if (!busy) {
      busy = need_address = true, need_data = writes;
      word(writes ? awaddr : araddr) = op.address, word(wdata) = op.value, *wstrb = op.mask;
    }
    Channel& reply = writes ? b : r;
    if (*reply.valid && (need_address || need_data)) fail(reply.name + "valid came before its request");
    offer(writes ? aw : ar, writes ? awvalid : arvalid, need_address), offer(w, wvalid, need_data);
    reply.check_hold(rdata, writes ? 0 : 4, *(writes ? bresp : rresp));
    *(writes ? bready : rready) = !hiccup();
    if (!*reply.valid || !*reply.ready) return;
    busy = *bready = *rready = false;
    if (*(writes ? bresp : rresp)) fail("AXI-Lite refused to " + op.kind + " address " + std::to_string(op.address));
    if (op.kind == "read") report << "read " << word(rdata) << '\n';
    if (op.kind != "poll" || (word(rdata) & op.mask) == op.value) advance();
  }
};

struct Dram { uint8_t* memory = nullptr; u64 size = 0; double rate = 0, credit = 0, depth = 0; } dram;

struct DramPort {
  struct Burst { u64 address, beats, due; bool seeks, bad; };
  struct Side {  // the bursts of one direction, served in order
    Channel request, data;
    uint8_t *address, *length, *size, *kind, *accept;
    std::deque<Burst> bursts;
    u64 follow = 0, seeks = 0;
    Side(const string& a, const string& d)
        : request(a), data(d), address(model_pin(a + "addr")), length(model_pin(a + "len")),
          size(model_pin(a + "size")), kind(model_pin(a + "burst")), accept(model_pin("next_" + a + "ready")) {}
  };
  string name;
  u64 bytes, idle_until = 0;
  Side read{name + "_ar", name + "_r"}, write{name + "_aw", name + "_w"};
  Channel b{name + "_b"};
  std::deque<Burst> responses;
  uint8_t* next(const char* pin) { return model_pin("next_" + name + pin); }
  uint8_t *rvalid = next("_rvalid"), *rdata = next("_rdata"), *rlast = next("_rlast"), *rresp = next("_rresp"),
          *wready = next("_wready"), *bvalid = next("_bvalid"), *bresp = next("_bresp"),
          *wdata = model_pin(name + "_wdata"), *wstrb = model_pin(name + "_wstrb"), *wlast = model_pin(name + "_wlast");

  DramPort(const string& name, u64 bits) : name(name), bytes(bits / 8) { dram.depth += 2 * bytes; }
  void take_request(Side& side, u64 latency) {
    side.request.check_hold(side.address, 4, *side.length);
    if (!side.request.fires()) return;
    u64 start = word(side.address), beats = *side.length + 1, end = start + beats * bytes;
    if (*side.kind != 1 || 1u << *side.size != bytes || start % bytes || start >> 12 != (end - 1) >> 12)
      fail(side.request.name + "addr " + std::to_string(start) + " with " + std::to_string(beats) +
           " beats: bursts must be INCR, of whole aligned words, and within one 4 KiB page");
    side.bursts.push_back({start, beats, now + latency, start != side.follow, end > dram.size});
    side.follow = end;
  }
  bool grant(Side& side) {  // whether a word may move in the next cycle
    if (side.bursts.empty()) return false;
    Burst& burst = side.bursts.front();
    if (burst.seeks) burst.seeks = false, ++side.seeks, idle_until = std::max(idle_until, now) + kDramPenalty;
    if (now < idle_until || now + 1 < burst.due || (dram.rate && dram.credit < bytes) || hiccup()) return false;
    return dram.credit -= bytes, true;
  }
  void observe() {
    take_request(read, kDramLatency), take_request(write, 0);
    if (read.data.fires()) {
      read.bursts.front().address += bytes, *rvalid = false;
      if (!--read.bursts.front().beats) read.bursts.pop_front();
    }
    write.data.check_hold(wdata, bytes, *wlast);
    if (write.data.fires()) {
      Burst& burst = write.bursts.front();
      for (u64 i = 0; i < bytes && !burst.bad; ++i)
        if (wstrb[i / 8] >> i % 8 & 1) dram.memory[burst.address + i] = wdata[i];
      burst.address += bytes, burst.due = now;
      if (*wlast != !--burst.beats) fail(name + "_wlast does not mark the last beat that awlen announced");
      if (!burst.beats) burst.due += kDramLatency, responses.push_back(burst), write.bursts.pop_front();
    } else if (*wready) dram.credit += bytes;  // granted but not used
    if (b.fires()) responses.pop_front(), *bvalid = false;
  }
  void drive() {
    if (!*rvalid && (*rvalid = grant(read))) {
      Burst& burst = read.bursts.front();
      burst.bad ? memset(rdata, 0, bytes) : memcpy(rdata, dram.memory + burst.address, bytes);
      *rlast = burst.beats == 1, *rresp = burst.bad ? kDecodeError : 0;
    }
    *wready = grant(write);
    if (!responses.empty() && now + 1 >= responses.front().due)
      *bvalid = true, *bresp = responses.front().bad ? kDecodeError : 0;
    // The last free place goes to whichever side asks, and by turns when both do.
    u64 free = kDramOutstanding - read.bursts.size() - write.bursts.size() - responses.size();
    bool reader = *read.request.valid == *write.request.valid ? random64() & 1 : *read.request.valid;
    *read.accept = free > !reader && !hiccup(), *write.accept = free > reader && !hiccup();
  }
};
}  // namespace

int main(int, char** argv) {
  std::ifstream job(argv[1]);
  std::ofstream report(argv[2]);
  u64 idle_limit, cycle_limit, drain, bits, total;
  string trace, kind, name, path;
  job >> stalls >> random_state >> idle_limit >> cycle_limit >> drain >> std::quoted(trace);
  VerilatedContext context;
  context.threads(1), context.randReset(2), context.randSeed(1 + random64() % 0x7ffffffe);
  context.fatalOnError(false), context.assertOn(false);
  model_open(&context, trace.c_str());

  std::deque<Stream> streams;
  std::deque<DramPort> ports;
  Host host;
  while (job >> kind) {
    if (kind == "memory") job >> dram.size >> dram.rate >> std::quoted(path), dram.memory = map_file(path, dram.size, true);
    else if (kind == "port") job >> name >> bits, ports.emplace_back(name, bits);
    else if (kind == "source" || kind == "sink" || kind == "probe") {
      job >> name >> bits >> total >> std::quoted(path);
      streams.emplace_back(kind == "source" ? Stream::kSource : kind == "sink" ? Stream::kSink : Stream::kProbe,
                           name, bits, total, path);
    } else {
      Host::Operation& op = host.program.emplace_back();
      op.kind = kind, job >> op.address >> op.mask >> op.value;
    }
  }

  for (u64 cycle = 0; cycle < kResetCycles; ++cycle) model_cycle();
  *model_pin("next_rst_n") = 1, model_cycle(), context.assertOn(true);
  u64 end = 0, drained = 0;
  bool streaming = host.at("streams");
  for (; fault.empty() && idle++ < idle_limit && !context.gotFinish(); ++now) {
    bool finished = streaming;
    for (Stream& stream : streams) {
      stream.role == Stream::kSource ? stream.send(streaming) : stream.receive();
      finished &= stream.role == Stream::kProbe || stream.count == stream.total;
    }
    if (host.step == host.program.size()) {
      if (idle = 0; drained++ == drain) break;  // listen on for beats that should not come
    } else if (finished || !streaming) {
      finished ? host.advance() : host.tick(report);
      streaming = host.at("streams"), end = now + 1;
    }
    if (!ports.empty()) {
      for (DramPort& port : ports) port.observe();
      dram.credit = std::min(dram.credit + dram.rate, dram.depth + dram.rate);
      for (size_t i = 0, start = random64() % ports.size(); i < ports.size(); ++i) ports[(start + i) % ports.size()].drive();
    }
    if (now >= cycle_limit) fail("the run did not end within max_cycles");
    model_cycle();
  }
  model_close();

  auto describe = [&](Channel& c, u64 extra) {
    report << "channel " << c.name << ' ' << +*c.valid << ' ' << +*c.ready << ' ' << c.count << ' ' << extra << '\n';
  };
  for (Stream& stream : streams) {
    describe(stream, stream.first);
    if (stream.record.is_open() && !stream.record.flush()) fail("the disk is full");
  }
  for (DramPort& port : ports) {
    for (auto* side : {&port.read, &port.write}) describe(side->request, side->seeks), describe(side->data, 0);
    describe(port.b, 0);
  }
  if (context.gotFinish()) fail("the design stopped the simulation");
  if (!fault.empty()) report << "fault " << fault << '\n';
  report << "end " << end << ' ' << now << ' ' << host.step << std::endl;
  return !report;
}
