#include "icd/enqueue.h"

using namespace teracl::icd;

namespace {

void wait_for(const WaitList& events) {
  // Other queues should not stand still while this thread works on the first.
  for (const Ref<Event>& event : events) {
    if (event->queue() != nullptr && event->queue() != events.front()->queue()) event->queue()->flush();
  }
  cl_int worst = CL_COMPLETE;
  for (const Ref<Event>& event : events) {
    const cl_int status = event->wait();
    if (status < 0 && event->queue() != nullptr) event->queue()->take_failure();
    worst = std::min(worst, status);
  }
  require(worst == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event has failed with {}", worst);
}

}  // namespace

cl_event clCreateUserEvent(cl_context context, cl_int* code) {
  return guard(code, [&] { return make<Event>(checked<Context>(context)).give_to_host(); });
}

cl_int clSetUserEventStatus(cl_event handle, cl_int status) {
  return guard([&] {
    const Ref event(&checked<Event>(handle));
    require(event->queue() == nullptr, CL_INVALID_EVENT, "the event is not a user event");
    require(status <= CL_COMPLETE, CL_INVALID_VALUE, "a status must be CL_COMPLETE or negative");
    require(event->set_status(status), CL_INVALID_OPERATION, "the status has been set already");
    event->run_callbacks();
  });
}

cl_int clRetainEvent(cl_event event) { return retain<Event>(event); }
cl_int clReleaseEvent(cl_event event) { return release<Event>(event); }

cl_int clWaitForEvents(cl_uint count, const cl_event* handles) {
  return guard([&] {
    WaitList events;
    for (cl_event handle : nonempty_list_of(count, handles, "events")) {
      events.emplace_back(&checked<Event>(handle));
      require(&events.back()->context() == &events.front()->context(), CL_INVALID_CONTEXT,
              "the events' contexts differ");
    }
    with_callbacks([&] { wait_for(events); });
  });
}

cl_int clGetEventInfo(cl_event handle, cl_event_info query, size_t capacity, void* place, size_t* size) {
  return guard([&] {
    const auto& event = checked<Event>(handle);
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_EVENT_COMMAND_QUEUE: return answer.value<cl_command_queue>(event.queue());
      case CL_EVENT_CONTEXT: return answer.value<cl_context>(&event.context());
      case CL_EVENT_COMMAND_TYPE: return answer.value<cl_command_type>(event.type());
      case CL_EVENT_COMMAND_EXECUTION_STATUS: return answer.value<cl_int>(event.status());
      case CL_EVENT_REFERENCE_COUNT: return answer.value<cl_uint>(event.host_references());
      default: Answer::unknown(query);
    }
  });
}

cl_int clSetEventCallback(cl_event handle, cl_int trigger, void(CL_CALLBACK* notify)(cl_event, cl_int, void*),
                          void* user_data) {
  return guard([&] {
    const Ref event(&checked<Event>(handle));
    require(notify != nullptr, CL_INVALID_VALUE, "the callback is null");
    require(trigger == CL_SUBMITTED || trigger == CL_RUNNING || trigger == CL_COMPLETE, CL_INVALID_VALUE,
            "there are no callbacks for status {}", trigger);
    event->when(trigger, [=](cl_int status) { notify(handle, status, user_data); });
  });
}

cl_int clGetEventProfilingInfo(cl_event handle, cl_profiling_info query, size_t capacity, void* place, size_t* size) {
  return guard([&] {
    const auto& event = checked<Event>(handle);
    require(event.is_timed() && event.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE,
            "the event is not that of a complete command in a profiling queue");
    const Answer answer{capacity, place, size};
    switch (query) {
      case CL_PROFILING_COMMAND_QUEUED:
      case CL_PROFILING_COMMAND_SUBMIT: return answer.value<cl_ulong>(event.times().queued);
      case CL_PROFILING_COMMAND_START: return answer.value<cl_ulong>(event.times().started);
      case CL_PROFILING_COMMAND_END:
      case CL_PROFILING_COMMAND_COMPLETE: return answer.value<cl_ulong>(event.times().ended);
      default: Answer::unknown(query);
    }
  });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list,
                                   cl_event* event) {
  return guard([&] { Enqueue(queue, wait_count, wait_list, event).submit(CL_COMMAND_MARKER, make_empty_command()); });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list,
                                    cl_event* event) {
  return guard([&] { Enqueue(queue, wait_count, wait_list, event).submit(CL_COMMAND_BARRIER, make_empty_command()); });
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event* event) {
  return guard([&] {
    Enqueue enqueue(queue, 0, nullptr, event);
    require(event != nullptr, CL_INVALID_VALUE, "there is no room for the event");
    enqueue.submit(CL_COMMAND_MARKER, make_empty_command());
  });
}

cl_int clEnqueueBarrier(cl_command_queue queue) { return clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr); }

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event* events) {
  return guard([&] {
    checked<Queue>(queue);
    for (cl_event event : nonempty_list_of(count, events, "events")) checked<Event>(event);
    Enqueue(queue, count, events, nullptr).submit(CL_COMMAND_BARRIER, make_empty_command());
  });
}
