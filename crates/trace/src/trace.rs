use std::collections::BTreeSet;

use crate::{
    Change, EPISODE_LANE, Event, Gap, Grade, Judgement, ModelCall, Record, Start, Status, Step, Stop, Totals,
};

/// One episode's records, in the order in which they happened. The first is always its start.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    records: Vec<Record>,
}

impl Trace {
    /// `None` unless the records begin with a start.
    pub fn new(records: Vec<Record>) -> Option<Self> {
        matches!(records.first()?.event, Event::Start(_)).then_some(Self { records })
    }

    pub fn records(&self) -> &[Record] {
        &self.records
    }

    pub fn into_records(self) -> Vec<Record> {
        self.records
    }

    pub fn start(&self) -> &Start {
        match &self.records[0].event {
            Event::Start(start) => start,
            _ => unreachable!("checked by Trace::new"),
        }
    }

    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.records.iter().map(|record| &record.event)
    }

    /// The episode's turns. People count these, and steps, from 1.
    pub fn model_calls(&self) -> impl Iterator<Item = &ModelCall> {
        self.events().filter_map(|event| if let Event::ModelCall(call) = event { Some(call) } else { None })
    }

    /// The dollars of each reply, and of each time that the judge of corrections was asked.
    pub fn payments(&self) -> impl Iterator<Item = f64> {
        self.events().filter_map(|event| match event {
            Event::ModelCall(call) => call.cost_usd,
            Event::Judgement(judgement) => judgement.cost_usd,
            _ => None,
        })
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.events().filter_map(|event| if let Event::Step(step) = event { Some(step) } else { None })
    }

    /// How the final files differ from the starting ones.
    pub fn net_changes(&self) -> Vec<Change> {
        crate::net_changes(self.events().flat_map(Event::changes))
    }

    pub fn lacks(&self, gap: Gap) -> bool {
        self.gaps().contains(&gap)
    }

    pub fn gaps(&self) -> BTreeSet<Gap> {
        self.events()
            .filter_map(|event| if let Event::Gap { gap } = event { Some(*gap) } else { None })
            .chain(self.why_ungraded().map(|_| Gap::Outcome))
            .collect()
    }

    pub fn totals(&self) -> Option<&Totals> {
        self.events().find_map(|event| if let Event::Totals(totals) = event { Some(totals) } else { None })
    }

    /// How the episode ended. An error that it was later resumed from no longer counts.
    pub fn stop(&self) -> Option<&Stop> {
        self.closing_events().find_map(|event| if let Event::Stop(stop) = event { Some(stop) } else { None })
    }

    /// The agent's own ending. An episode without one goes on when the run is resumed.
    pub fn ending(&self) -> Option<&Stop> {
        self.stop().filter(|stop| stop.status != Status::Error)
    }

    /// The latest grade: grading again appends another.
    pub fn grade(&self) -> Option<&Grade> {
        if let Event::Grade(grade) = self.latest_grading()? { Some(grade) } else { None }
    }

    pub fn why_ungraded(&self) -> Option<&str> {
        if let Event::Ungraded { reason } = self.latest_grading()? { Some(reason) } else { None }
    }

    fn latest_grading(&self) -> Option<&Event> {
        self.closing_events().find(|event| matches!(event, Event::Grade(_) | Event::Ungraded { .. }))
    }

    pub fn judgement(&self) -> Option<&Judgement> {
        self.closing_events().find_map(|event| if let Event::Judgement(it) = event { Some(it) } else { None })
    }

    /// The status that tables show: an episode that was cut short, or still awaits its grade, is an error.
    pub fn status(&self) -> Status {
        match self.stop() {
            Some(stop) if self.grade().is_some() || self.lacks(Gap::Outcome) => stop.status,
            _ => Status::Error,
        }
    }

    /// It stands at an error that a resume is likely to meet again.
    pub fn error_lasts(&self) -> bool {
        self.status() == Status::Error && self.closing_events().any(|event| *event == Event::LastingError)
    }

    /// The agent's own time.
    pub fn seconds(&self) -> f64 {
        self.records.iter().map(|record| record.seconds).fold(0.0, f64::max)
    }

    /// The harness's events after the agent's last, newest first.
    fn closing_events(&self) -> impl Iterator<Item = &Event> {
        let closes =
            |record: &&Record| record.lane == EPISODE_LANE || matches!(record.event, Event::Gap { .. });
        self.records.iter().rev().take_while(closes).map(|record| &record.event)
    }
}
